# The benchmarks print through these too.
limn_module(cli_output COLD SOURCES output.cpp progress_bar.cpp USES limn_options nlohmann_json::nlohmann_json)

limn_unity(sources "" 10
  apply.cpp compare.cpp convert.cpp doctor.cpp error_map.cpp fit.cpp fit_jobs.cpp fit_report.cpp
  fitter.cpp inspect.cpp job_recovery.cpp main.cpp score_table.cpp slab_job.cpp step_log.cpp sweep.cpp view.cpp)
add_executable(limn ${sources})
limn_compile_quickly(limn)
target_link_libraries(limn PRIVATE limn_bench limn_cli_output pugixml::pugixml)
if(LIMN_WITH_CUDA)
  target_link_libraries(limn PRIVATE CUDA::cudart_static)
endif()
limn_share_library(limn)
