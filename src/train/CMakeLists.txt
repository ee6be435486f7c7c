limn_module(train
  SOURCES
    advice.cpp config.cpp dialect.cpp neural_field.cpp operator_files.cpp operator_spec.cpp
    problem.cpp run.cpp schedule.cpp sections.cpp simulation.cpp subject.cpp trainer.cpp
  PORTABLE alpha.cpp frame.cpp general_step.cpp
  USES limn_io limn_metrics limn_models limn_operators Threads::Threads
  PRIVATE nlohmann_json::nlohmann_json)
