limn_module(optimizers
  SOURCES components.cpp
  PORTABLE adam.cpp optimizer.cpp plain.cpp shampoo.cpp wrappers.cpp
  LANES adam_lanes.cpp
  USES limn_compute)
