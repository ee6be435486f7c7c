limn_module(losses PORTABLE loss.cpp USES limn_compute)
