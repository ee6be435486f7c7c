# The built-in models, of which the first is the default. Each is a folder that defines NAME_kind(),
# and that lists its files in sources.cmake.
set(models splats field triangles pixels)

# What several models use.
set(sources binning/box_grid.cpp densify/densifier.cpp entropy/scalar_codec.cpp host_model.cpp
    model.cpp own_frame.cpp registry.cpp tunable.cpp)
set(portable "")
set(cuda binning/box_grid_cuda.cu densify/densifier_cuda.cu)
set(simd "")

# Adds one model's files, in the groups that limn_module() takes.
function(limn_model_sources)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" "SOURCES;PORTABLE;CUDA;SIMD")
  foreach(group sources portable cuda simd)
    string(TOUPPER ${group} keyword)
    list(TRANSFORM arg_${keyword} PREPEND ${model}/)
    set(${group} ${${group}} ${arg_${keyword}} PARENT_SCOPE)
  endforeach()
endfunction()

foreach(model IN LISTS models)
  include(${model}/sources.cmake)
endforeach()
limn_module(models SOURCES ${sources} PORTABLE ${portable} CUDA ${cuda} SIMD ${simd}
  USES limn_io limn_losses limn_operators limn_optimizers)
limn_registry(models ModelKind ${models})
