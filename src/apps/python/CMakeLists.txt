if(LIMN_PORTABLE)  # nanobind then uses the stable ABI, from Python 3.12 on.
  set(limn_abi3_component OPTIONAL_COMPONENTS Development.SABIModule)
  set(limn_abi3 STABLE_ABI)
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${limn_abi3_component})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# The build holds a package that can be imported, whose Python files are links to the sources.
set(package ${PROJECT_BINARY_DIR}/python/limn)
file(MAKE_DIRECTORY ${package})
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/python/limn ${PROJECT_SOURCE_DIR}/python/limn/*)
list(REMOVE_ITEM entries __pycache__)
foreach(entry IN LISTS entries)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/python/limn/${entry} ${package}/${entry} SYMBOLIC)
endforeach()

limn_unity(sources "" 8 fields.cpp fit_setup.cpp fits.cpp module.cpp operator_recipes.cpp
  operators.cpp renderers.cpp streams.cpp)
nanobind_add_module(_limn NB_DOMAIN limn NB_SUPPRESS_WARNINGS NOMINSIZE ${limn_abi3} ${sources})
target_link_libraries(_limn PRIVATE limn_interactive $<$<BOOL:${LIMN_WITH_CUDA}>:CUDA::cudart_static>)
limn_share_library(_limn)
target_compile_definitions(_limn PRIVATE LIMN_VERSION="${PROJECT_VERSION}")
# Its CUDA runtime must not meet PyTorch's.
target_link_options(_limn PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(_limn PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
set(LIMN_PYTHON_HEADERS ${Python_INCLUDE_DIRS} ${NB_DIR}/include CACHE INTERNAL "For scripts/lint")

install(TARGETS _limn LIBRARY DESTINATION limn COMPONENT python EXCLUDE_FROM_ALL)
