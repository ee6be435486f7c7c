limn_module(compute
  SOURCES cpu_device.cpp device.cpp multiply.cpp vector_set.cpp
  PORTABLE arithmetic.cpp block_layout.cpp
  CUDA cuda_device.cu fixed_order.cu multiply_cuda.cpp
  SIMD multiply_simd.cpp
  USES limn_core
  PRIVATE hwy::hwy TBB::tbb ${CMAKE_DL_LIBS})
if(LIMN_WITH_CUDA)
  target_sources(limn_compute PRIVATE cuda_faults.cpp)
endif()
