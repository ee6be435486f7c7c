limn_module(export
  SOURCES exports.cpp packing.cpp rate_search.cpp web_page.cpp
  PORTABLE surfaces.cpp
  USES limn_train)

find_program(LIMN_ESBUILD esbuild PATHS /usr/bin REQUIRED DOC "Bundles the decoder for browsers")
file(GLOB web_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/web/* ${PROJECT_SOURCE_DIR}/shaders/*)
set(web ${PROJECT_BINARY_DIR}/web)
add_custom_command(OUTPUT ${web}/limn-image.js ${web}/page.html
  COMMAND ${CMAKE_COMMAND} -DESBUILD=${LIMN_ESBUILD} -DOUTPUT=${web} -P ${PROJECT_SOURCE_DIR}/web/bundle.cmake
  DEPENDS ${web_sources} VERBATIM)
target_sources(limn_export PRIVATE web_files.cpp)
set_source_files_properties(web_files.cpp PROPERTIES
  COMPILE_DEFINITIONS LIMN_WEB_FOLDER="${web}" OBJECT_DEPENDS "${web}/limn-image.js;${web}/page.html")
