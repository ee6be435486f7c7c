limn_module(metrics SOURCES metrics.cpp USES limn_compute)
