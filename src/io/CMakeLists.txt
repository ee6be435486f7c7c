limn_module(io
  SOURCES
    array_files.cpp checkpoint.cpp color_profile.cpp files.cpp image_files.cpp obj.cpp
    packed_file.cpp recovery.cpp system.cpp bitmap.cpp
    axes.cpp image_folders.cpp mesh_files.cpp slice_folder.cpp
    codecs/bmp_runs.cpp codecs/codecs.cpp codecs/color_tags.cpp codecs/exr.cpp codecs/exr_layers.cpp
    codecs/heif.cpp codecs/jpeg.cpp codecs/jxl.cpp codecs/npy.cpp codecs/orientation.cpp
    codecs/png.cpp codecs/pnm.cpp codecs/stb.cpp codecs/tiff.cpp codecs/tiff_pages.cpp
    codecs/tiff_writer.cpp codecs/webp.cpp
    codecs/data_exchange.cpp codecs/hdf5_file.cpp codecs/nifti.cpp codecs/nrrd.cpp codecs/raw_array.cpp
  USES limn_mesh
  PRIVATE
    JPEG::JPEG limn_loaded_codecs limn_stb nlohmann_json::nlohmann_json OpenEXR::OpenEXR PkgConfig::LCMS
    PkgConfig::WEBP PNG::PNG pugixml::pugixml TIFF::TIFF ZLIB::ZLIB)

set(sample ${PROJECT_SOURCE_DIR}/assets/coffee.png)
target_sources(limn_io PRIVATE sample.cpp)
set_source_files_properties(sample.cpp PROPERTIES
  COMPILE_DEFINITIONS LIMN_SAMPLE_PATH="${sample}" OBJECT_DEPENDS ${sample})
