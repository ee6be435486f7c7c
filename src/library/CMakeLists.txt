# limn::limn is one shared library, so its users need neither CUDA nor the packages that it uses.
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(limn_library SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
add_library(limn::limn ALIAS limn_library)
set_target_properties(limn_library PROPERTIES OUTPUT_NAME limn EXPORT_NAME limn
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
set(archives core compute io operators losses optimizers metrics models train)
list(TRANSFORM archives REPLACE ".+" "$<TARGET_FILE:limn_\\0>")
list(JOIN archives , archives)
target_link_libraries(limn_library PRIVATE limn_train)
target_link_options(limn_library PRIVATE LINKER:--whole-archive,${archives},--no-whole-archive
                    LINKER:--exclude-libs,libcudart_static.a)
target_compile_features(limn_library PUBLIC cxx_std_20)
target_include_directories(limn_library INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

# The public headers are those that limn.h reaches. Their copies name each other under limn/, so
# that no folder of ours can be taken for one of a user's.
set(headers ${PROJECT_BINARY_DIR}/include/limn)
set(waiting library/limn.h)
set(copied "")
while(waiting)
  list(POP_FRONT waiting header)
  if(header IN_LIST copied)
    continue()
  endif()
  list(APPEND copied ${header})
  file(READ ${PROJECT_SOURCE_DIR}/src/${header} text)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${header})
  string(REGEX MATCHALL "#include \"[^\"]+" included "${text}")
  list(TRANSFORM included REPLACE "#include \"" "")
  list(APPEND waiting ${included})
  string(REPLACE "#include \"" "#include \"limn/" text "${text}")
  string(REPLACE "library/" "" header ${header})
  file(CONFIGURE OUTPUT ${headers}/${header} CONTENT "@text@" @ONLY)
endwhile()
