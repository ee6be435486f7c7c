# What `limn bench` runs.
limn_module(bench COLD
  SOURCES bench.cpp deterministic.cpp estimates.cpp field.cpp large.cpp launch.cpp memory.cpp
    meshes.cpp operators.cpp packed.cpp splats.cpp triangles.cpp viewer.cpp volumes.cpp
  USES limn_cli_output
  PRIVATE $<$<BOOL:${LIMN_WITH_CUDA}>:CUDA::cudart_static>)
target_include_directories(limn_bench PRIVATE ${PROJECT_SOURCE_DIR})

if(LIMN_VIEWER)
  # The part that runs inside limn-viewer.
  add_library(limn_bench_viewer STATIC in_viewer.cpp)
  limn_compile_quickly(limn_bench_viewer)
  target_link_libraries(limn_bench_viewer PUBLIC limn_display nlohmann_json::nlohmann_json)
  target_include_directories(limn_bench_viewer PUBLIC ${PROJECT_SOURCE_DIR})
endif()
if(LIMN_WITH_CUDA)
  add_executable(limn-empty-cuda empty_cuda.cpp)
  target_link_libraries(limn-empty-cuda PRIVATE limn_flags CUDA::cudart_static)
endif()
