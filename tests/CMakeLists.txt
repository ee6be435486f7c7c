find_package(doctest REQUIRED)
find_package(rapidcheck REQUIRED)

add_library(limn_test_support STATIC
  support/field_runs.cpp support/plain_splats.cpp support/plain_triangles.cpp support/reference.cpp
  support/support.cpp)
target_include_directories(limn_test_support PUBLIC .)
target_compile_definitions(limn_test_support PUBLIC LIMN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(limn_test_support PUBLIC limn_train doctest::doctest nlohmann_json::nlohmann_json)
target_compile_options(limn_test_support PUBLIC -O1)  # builds faster

add_executable(limn-tests
  compute/device_test.cpp
  core/text_test.cpp
  io/files_test.cpp
  losses/loss_test.cpp
  metrics/metrics_test.cpp
  models/blend_test.cpp
  models/box_grid_test.cpp
  models/compositor_test.cpp
  models/encoding_test.cpp
  models/field_reference_test.cpp
  models/fused_step_test.cpp
  models/network_test.cpp
  models/renderer_test.cpp
  models/silhouette_test.cpp
  models/splat_math_test.cpp
  models/splat_model_test.cpp
  operators/operator_test.cpp
  optimizers/adam_test.cpp
  optimizers/optimizer_test.cpp
  support/main.cpp
  train/config_test.cpp
  train/field_training_test.cpp
  train/recovery_test.cpp
  train/run_test.cpp
  train/trainer_test.cpp
  train/triangle_training_test.cpp)
target_link_libraries(limn-tests PRIVATE limn_test_support rapidcheck)

if(LIMN_VIEWER)
  add_library(limn_test_ui STATIC ui/windowless.cpp)
  target_link_libraries(limn_test_ui PUBLIC limn_test_support limn_ui)
  target_sources(limn-tests PRIVATE ui/application_test.cpp ui/camera_test.cpp)
  target_link_libraries(limn-tests PRIVATE limn_test_ui)
  add_executable(limn-test-landmarks viewer/landmarks.cpp)
  target_link_libraries(limn-test-landmarks PRIVATE limn_test_ui)
endif()

add_test(NAME cpu COMMAND limn-tests --test-suite-exclude=gpu,data)
add_test(NAME data COMMAND limn-tests --test-suite=data)
add_test(NAME gpu COMMAND limn-tests --test-suite=gpu)
set_tests_properties(cpu data gpu PROPERTIES SKIP_RETURN_CODE 77)

# The system's Python comes first, because scripts/setup installs its packages.
find_program(LIMN_PYTHON python3 HINTS /usr/bin REQUIRED)
set(python_folders cli compute)
if(LIMN_VIEWER)
  list(APPEND python_folders viewer)
endif()
add_test(NAME programs
  COMMAND ${LIMN_PYTHON} -B -m pytest -q -rs -p no:cacheprovider ${python_folders}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(programs PROPERTIES ENVIRONMENT LIMN_BUILD=${PROJECT_BINARY_DIR})
