limn_module(operators SOURCES operator.cpp USES limn_compute)
