add_library(reaxis_npy STATIC files/npy.cpp files/npy_dtype.cpp files/python_literal.cpp)
target_link_libraries(reaxis_npy PUBLIC reaxis_core)

add_executable(reaxis_cli
  aot.cpp
  arguments.cpp
  bench/bench.cpp
  bench/chart.cpp
  bench/compare.cpp
  bench/conditions.cpp
  bench/contenders.cpp
  bench/gpu_measurement.cpp
  bench/measurement.cpp
  bench/sweep.cpp
  bench/tune.cpp
  cache.cpp
  cached_choices.cpp
  command.cpp
  contest.cpp
  diagram.cpp
  explain.cpp
  files/held_signals.cpp
  files/npy_file.cpp
  files/operand_files.cpp
  files/output_file.cpp
  files/safetensors.cpp
  files/sink.cpp
  ir_file.cpp
  main.cpp
  replay.cpp
  report.cpp
  run/job.cpp
  run/repack.cpp
  run/rules.cpp
  run/run.cpp
  status_line.cpp
  suite.cpp
)
set_target_properties(reaxis_cli PROPERTIES OUTPUT_NAME reaxis)
add_executable(Reaxis::cli ALIAS reaxis_cli)
target_link_libraries(reaxis_cli PRIVATE
  reaxis reaxis_compiler reaxis_cuda_driver reaxis_measure reaxis_generic reaxis_npy reaxis_format
  ${CMAKE_DL_LIBS} CLI11::CLI11 nlohmann_json::nlohmann_json)
add_dependencies(reaxis_cli reaxis-worker)
# These only wrap large header libraries, which compile several times faster unoptimised.
set_source_files_properties(bench/compare.cpp command.cpp report.cpp PROPERTIES COMPILE_OPTIONS -O0)
