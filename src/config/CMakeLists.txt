limn_module(config COLD
  SOURCES angle_list.cpp config.cpp config_file.cpp config_text.cpp dialect.cpp input_config.cpp
    inverse_defaults.cpp operator_files.cpp operator_spec.cpp sections.cpp solver_choice.cpp
  USES limn_io limn_models limn_operators
  PRIVATE nlohmann_json::nlohmann_json)
