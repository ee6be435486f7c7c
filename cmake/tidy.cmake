# The flags with which clang-tidy reads every .cpp file. There is one set for all, because it cannot
# read nvcc's commands. Delayed parsing skips the templates
# that a file never uses, which are most of what the libraries' headers hold.
set(tidy_flags
  -std=c++20 -fdelayed-template-parsing -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/src
  -I${PROJECT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/tests
  -I${PROJECT_BINARY_DIR}/include -I${PROJECT_BINARY_DIR}/generated
  -DLIMN_WITH_CUDA=$<BOOL:${LIMN_WITH_CUDA}> -DLIMN_VECTOR_SET=kBits128 -DHWY_COMPILE_ONLY_STATIC
  -DLIMN_VERSION="" -DLIMN_SAMPLE_PATH="" -DLIMN_WEB_FOLDER="" -DLIMN_SOURCE_DIR="" -DGLFW_INCLUDE_NONE
  -DLIMN_ASSIMP_LIBRARY=""
  ${limn_vector_flags_Bits128})
foreach(folder IN LISTS CUDAToolkit_INCLUDE_DIRS LIMN_PYTHON_HEADERS)
  list(APPEND tidy_flags -isystem${folder})
endforeach()
set(libraries OpenEXR::OpenEXR)
if(LIMN_VIEWER)
  list(APPEND libraries limn_glad limn_imgui)
endif()
foreach(target IN LISTS libraries)
  set(folders "$<FILTER:$<TARGET_PROPERTY:${target},INTERFACE_INCLUDE_DIRECTORIES>,EXCLUDE,^/usr/include$>")
  list(APPEND tidy_flags "-isystem$<JOIN:${folders},\n-isystem>")
endforeach()
list(JOIN tidy_flags "\n" tidy_flags)
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/tidy/compile_flags.txt CONTENT "${tidy_flags}\n")

# The target `tidy` checks every .cpp file. Most of clang-tidy's time goes on the libraries' headers,
# so it reads the files in a few large units, within which local names must differ. A unit is checked
# again only when a file that it includes has changed.
find_program(LIMN_CLANG_TIDY clang-tidy)
file(GLOB_RECURSE unchecked CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     bench/*.cpp examples/*.cpp src/*.cpp tests/*.cpp)
set(stamps "")
# A file goes to the first unit that matches it.
foreach(unit IN ITEMS
    "simd=_simd.cpp$"
    "viewer=^(src/apps/viewer|bench/in_viewer|tests/ui|tests/viewer)"
    "tests=^(tests|examples)/"
    "python=^src/apps/python/"
    "programs=^(src/apps|bench)/"
    "training=^src/(config|export|interactive|problem|train)/"
    "models=^src/(compute|models)/"
    "base=.")
  string(REGEX MATCH "([a-z]+)=(.+)" unit "${unit}")
  set(base ${PROJECT_BINARY_DIR}/tidy/${CMAKE_MATCH_1})
  set(sources ${unchecked})
  list(FILTER sources INCLUDE REGEX "${CMAKE_MATCH_2}")
  list(REMOVE_ITEM unchecked ${sources})
  set(text "")
  foreach(source IN LISTS sources)
    # Several files may define main().
    string(MAKE_C_IDENTIFIER ${source} name)
    string(APPEND text "#define main ${name}\n#include \"${PROJECT_SOURCE_DIR}/${source}\"\n#undef main\n")
  endforeach()
  file(CONFIGURE OUTPUT ${base}.cpp CONTENT "@text@" @ONLY)
  # clang-tidy drops -MD and -o from its arguments, but not these spellings of them.
  add_custom_command(OUTPUT ${base}.passed
    COMMAND ${LIMN_CLANG_TIDY} --quiet --config-file=${PROJECT_SOURCE_DIR}/.clang-tidy
            -p ${PROJECT_BINARY_DIR}/tidy --extra-arg=-Wp,-MD,${base}.d
            --extra-arg=--output=${base}.passed ${base}.cpp
    COMMAND ${CMAKE_COMMAND} -E touch ${base}.passed
    DEPENDS ${base}.cpp ${PROJECT_SOURCE_DIR}/.clang-tidy ${PROJECT_BINARY_DIR}/tidy/compile_flags.txt
    DEPFILE ${base}.d VERBATIM)
  list(APPEND stamps ${base}.passed)
endforeach()
add_custom_target(tidy DEPENDS ${stamps})
