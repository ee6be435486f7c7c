add_executable(limn-viewer main.cpp)
target_link_libraries(limn-viewer PRIVATE limn_display limn_options nlohmann_json::nlohmann_json)
