limn_module(losses PORTABLE loss.cpp LANES loss_lanes.cpp USES limn_compute)
