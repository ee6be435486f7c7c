limn_module(io
  SOURCES
    array_files.cpp checkpoint.cpp codecs.cpp files.cpp image_files.cpp jpeg.cpp npy.cpp obj.cpp
    png.cpp svg.cpp system.cpp tiff.cpp
  USES limn_core
  PRIVATE JPEG::JPEG nlohmann_json::nlohmann_json PNG::PNG TIFF::TIFF ZLIB::ZLIB)

set(sample ${PROJECT_SOURCE_DIR}/assets/coffee.png)
set_source_files_properties(image_files.cpp PROPERTIES
  COMPILE_DEFINITIONS LIMN_SAMPLE_PATH="${sample}" OBJECT_DEPENDS ${sample})
