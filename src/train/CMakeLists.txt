limn_module(train
  SOURCES
    advice.cpp config.cpp config_text.cpp dialect.cpp operator_files.cpp operator_spec.cpp
    schedule.cpp sections.cpp simulation.cpp subject.cpp memory_needs.cpp neural_field.cpp
    exports.cpp packing.cpp preparation.cpp problem.cpp run.cpp trainer.cpp trainer_files.cpp learner.cpp unpacking.cpp
    config_changes.cpp inspection.cpp run_commands.cpp turns.cpp
  PORTABLE alpha.cpp frame.cpp general_step.cpp held_rows.cpp overlays.cpp scale.cpp
  USES limn_io limn_metrics limn_models limn_operators Threads::Threads
  PRIVATE nlohmann_json::nlohmann_json)
