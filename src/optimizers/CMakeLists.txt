limn_module(optimizers
  SOURCES components.cpp
  PORTABLE adam.cpp fista.cpp optimizer.cpp plain.cpp shampoo.cpp wrappers.cpp
  SIMD adam_simd.cpp
  USES limn_compute)
