limn_module(problem
  SOURCES measurement.cpp noise_level.cpp preprocess.cpp problem.cpp simulation.cpp source_image.cpp
  PORTABLE first_guess.cpp gain.cpp alpha.cpp scale.cpp
  USES limn_config limn_metrics)
