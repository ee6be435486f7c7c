# Bundles the decoder into limn-image.js and page.html, in the folder OUTPUT. Run it with `cmake -P`,
# and name the program esbuild in ESBUILD.
cmake_minimum_required(VERSION 3.25)

# These members are private to the decoder, so their names may be shortened. None may be the name of
# a uniform, of a setting, or of anything that the browser defines.
set(private_members
  across addSplats addTriangles background bits blendRows cells channels crowding cutoff decide drawnSize earlier
  firstRow flag framebuffer hasWaves here isAwaited isColor isHashed isLazy isLinear isMixed isNear isPremultiplied knee
  lastPosition layers learn level levels local log2Cell magnitude narrow observers odds paint parameters profile
  programs ranked readBand readColor readSplat resample restyle rows secondRow signed state tally tileSide tree
  uploaded zoomX zoomY)
list(JOIN private_members "|" private_members)

function(bundle entry result)
  execute_process(
    COMMAND ${ESBUILD} ${entry} --bundle --minify --format=esm --target=es2020 --loader:.glsl=text
            "--mangle-props=^(${private_members})$"
    WORKING_DIRECTORY ${CMAKE_CURRENT_LIST_DIR} OUTPUT_VARIABLE script COMMAND_ERROR_IS_FATAL ANY)
  # To esbuild the shaders are strings, so it leaves their comments and spaces.
  string(REGEX REPLACE "([`\n]) *// [^\n]*" "\\1" script "${script}")
  string(REGEX REPLACE "\n[ \n]+" "\n" script "${script}")
  string(REGEX REPLACE " ([=*/+]) " "\\1" script "${script}")
  set(${result} "${script}" PARENT_SCOPE)
endfunction()

bundle(index.js module)
file(WRITE ${OUTPUT}/limn-image.js "/*! limn-image, MIT licence */${module}")
bundle(page.js LIMN_PAGE_SCRIPT)
file(READ ${CMAKE_CURRENT_LIST_DIR}/page.html page)
string(REPLACE "@LIMN_PAGE_SCRIPT@" "${LIMN_PAGE_SCRIPT}" page "${page}")
file(WRITE ${OUTPUT}/page.html "${page}")
