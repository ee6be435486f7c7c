limn_module(compute
  SOURCES cpu_device.cpp device.cpp vector_set.cpp
  PORTABLE block_layout.cpp
  CUDA cuda_device.cu
  USES limn_core
  PRIVATE hwy::hwy TBB::tbb)
