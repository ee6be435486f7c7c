limn_module(train
  SOURCES
    config.cpp dialect.cpp general_step.cpp neural_field.cpp run.cpp schedule.cpp sections.cpp
    trainer.cpp
  PORTABLE alpha.cpp frame.cpp
  USES limn_io limn_metrics limn_models limn_operators Threads::Threads
  PRIVATE nlohmann_json::nlohmann_json)
