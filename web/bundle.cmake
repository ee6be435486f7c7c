# Bundles the decoder into limn-image.js and page.html, in the folder OUTPUT. Run it with `cmake -P`,
# and name the program esbuild in ESBUILD.
cmake_minimum_required(VERSION 3.25)

function(bundle entry result)
  execute_process(
    COMMAND ${ESBUILD} ${entry} --bundle --minify --format=esm --target=es2020 --loader:.glsl=text
    WORKING_DIRECTORY ${CMAKE_CURRENT_LIST_DIR} OUTPUT_VARIABLE script COMMAND_ERROR_IS_FATAL ANY)
  # To esbuild the shaders are strings, so it leaves their comments and indents.
  string(REGEX REPLACE "([`\n]) *// [^\n]*" "\\1" script "${script}")
  string(REGEX REPLACE "\n[ \n]+" "\n" script "${script}")
  set(${result} "${script}" PARENT_SCOPE)
endfunction()

bundle(index.js module)
file(WRITE ${OUTPUT}/limn-image.js "/*! limn-image, MIT licence */${module}")
bundle(page.js LIMN_PAGE_SCRIPT)
file(READ ${CMAKE_CURRENT_LIST_DIR}/page.html page)
string(REPLACE "@LIMN_PAGE_SCRIPT@" "${LIMN_PAGE_SCRIPT}" page "${page}")
file(WRITE ${OUTPUT}/page.html "${page}")
