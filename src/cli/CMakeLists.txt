add_executable(limn apply.cpp bench.cpp bench_field.cpp bench_memory.cpp bench_operators.cpp
  bench_splats.cpp bench_triangles.cpp convert.cpp doctor.cpp fit.cpp inspect.cpp main.cpp
  output.cpp progress_bar.cpp view.cpp)
target_link_libraries(limn PRIVATE limn_options nlohmann_json::nlohmann_json)
if(LIMN_WITH_CUDA)
  target_link_libraries(limn PRIVATE CUDA::cudart_static)
endif()
