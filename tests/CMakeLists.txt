find_package(doctest REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(ZLIB REQUIRED)

limn_unity(sources _support 8
  support/field_runs.cpp support/plain_splats.cpp support/plain_triangles.cpp support/reference.cpp
  support/support.cpp)
add_library(limn_test_support STATIC ${sources})
target_include_directories(limn_test_support PUBLIC .)
target_compile_definitions(limn_test_support PUBLIC LIMN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(limn_test_support PUBLIC limn_interactive doctest::doctest nlohmann_json::nlohmann_json)
target_compile_options(limn_test_support PUBLIC -O1)  # builds faster

limn_unity(sources "" 18
  compute/cuda_faults_test.cpp
  compute/device_test.cpp
  core/text_test.cpp
  io/files_test.cpp
  losses/loss_test.cpp
  losses/picture_loss_test.cpp
  mesh/mesh_test.cpp
  metrics/metrics_test.cpp
  models/blend_test.cpp
  models/box_grid_test.cpp
  models/compositor_test.cpp
  models/encoding_test.cpp
  models/field_reference_test.cpp
  models/fused_step_test.cpp
  models/network_test.cpp
  models/range_coder_test.cpp
  models/renderer_test.cpp
  models/silhouette_test.cpp
  models/splat_math_test.cpp
  models/splat_model_test.cpp
  models/splat_search_test.cpp
  models/triangle_renderer_test.cpp
  models/wave_test.cpp
  operators/operator_test.cpp
  operators/volume_test.cpp
  optimizers/adam_test.cpp
  optimizers/fista_test.cpp
  optimizers/optimizer_test.cpp
  interactive/config_changes_test.cpp
  config/config_test.cpp
  config/config_text_test.cpp
  train/convergence_test.cpp
  train/extension_test.cpp
  train/field_training_test.cpp
  interactive/inspection_test.cpp
  export/packing_test.cpp
  problem/noise_level_test.cpp
  problem/preprocess_test.cpp
  train/recovery_test.cpp
  train/repeatability_test.cpp
  interactive/run_test.cpp
  train/trainer_test.cpp
  train/triangle_training_test.cpp
  train/volume_training_test.cpp)
add_executable(limn-tests support/main.cpp ${sources})
target_link_libraries(limn-tests PRIVATE limn_test_support rapidcheck
                      $<$<BOOL:${LIMN_WITH_CUDA}>:CUDA::cudart_static>)

if(LIMN_VIEWER)
  add_library(limn_test_ui STATIC ui/windowless.cpp)
  target_link_libraries(limn_test_ui PUBLIC limn_test_support limn_ui)
  limn_unity(sources _ui 8 ui/application_test.cpp ui/camera_test.cpp ui/files_test.cpp
            ui/saving_test.cpp ui/steering_test.cpp)
  target_sources(limn-tests PRIVATE ${sources})
  target_link_libraries(limn-tests PRIVATE limn_test_ui)
  add_executable(limn-test-walk viewer/walk.cpp)
  target_link_libraries(limn-test-walk PRIVATE limn_test_ui limn_display)
  # Only the tests that start threads, for ThreadSanitizer.
  add_executable(limn-thread-tests EXCLUDE_FROM_ALL support/main.cpp interactive/run_test.cpp ${sources})
  target_link_libraries(limn-thread-tests PRIVATE limn_test_ui rapidcheck)
endif()

if(LIMN_FUZZ)
  add_executable(limn-fuzz fuzz/parsers.cpp)
  target_link_libraries(limn-fuzz PRIVATE limn_interactive ZLIB::ZLIB)
  target_link_options(limn-fuzz PRIVATE -fsanitize=fuzzer)
  foreach(module IN ITEMS limn_core limn_io limn_models limn_config limn_train)
    target_compile_options(${module} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
endif()

add_test(NAME cpu COMMAND limn-tests --test-suite-exclude=gpu,data)
add_test(NAME data COMMAND limn-tests --test-suite=data)
add_test(NAME gpu COMMAND limn-tests --test-suite=gpu)
set_tests_properties(cpu data gpu PROPERTIES SKIP_RETURN_CODE 77)

# The system's Python comes first, because scripts/setup installs its packages.
find_program(LIMN_SYSTEM_PYTHON python3 HINTS /usr/bin REQUIRED)
set(python_folders cli compute library release web)
if(LIMN_VIEWER)
  list(APPEND python_folders viewer)
endif()
add_test(NAME programs
  COMMAND ${LIMN_SYSTEM_PYTHON} -B -m pytest ${python_folders}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(programs PROPERTIES ENVIRONMENT LIMN_BUILD=${PROJECT_BINARY_DIR})

# With costs, even a first run starts the two long suites together.
set_tests_properties(programs PROPERTIES COST 3)
set_tests_properties(cpu PROPERTIES COST 1)

if(LIMN_PYTHON)
  add_test(NAME python
    COMMAND ${Python_EXECUTABLE} -m pytest python
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(python PROPERTIES COST 2
    ENVIRONMENT "LIMN_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_BINARY_DIR}/python;PYTHONPYCACHEPREFIX=${PROJECT_BINARY_DIR}/pycache")
endif()
