limn_join(sources "" 10
  apply.cpp convert.cpp doctor.cpp fit.cpp fit_jobs.cpp fit_report.cpp fitter.cpp inspect.cpp main.cpp
  output.cpp view.cpp bench.cpp bench_field.cpp bench_launch.cpp bench_memory.cpp bench_operators.cpp
  bench_sizes.cpp bench_splats.cpp bench_triangles.cpp bench_viewer.cpp progress_bar.cpp)
add_executable(limn ${sources})
target_link_libraries(limn PRIVATE limn_options nlohmann_json::nlohmann_json)
if(LIMN_WITH_CUDA)
  target_link_libraries(limn PRIVATE CUDA::cudart_static)
  add_executable(limn-empty-cuda empty_cuda.cpp)
  target_link_libraries(limn-empty-cuda PRIVATE limn_flags CUDA::cudart_static)
endif()
