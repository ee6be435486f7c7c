limn_join(sources "" 4 main.cpp measurements.cpp narration.cpp)
add_executable(limn-viewer ${sources})
target_link_libraries(limn-viewer PRIVATE limn_display limn_options nlohmann_json::nlohmann_json)
