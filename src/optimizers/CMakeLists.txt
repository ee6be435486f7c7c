limn_module(optimizers SOURCES optimizer.cpp PORTABLE adam.cpp USES limn_compute)
