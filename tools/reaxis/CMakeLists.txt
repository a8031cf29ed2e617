add_library(reaxis_npy STATIC npy.cpp npy_dtype.cpp python_literal.cpp)
target_link_libraries(reaxis_npy PUBLIC reaxis_core)

add_executable(reaxis_cli
  aot.cpp
  arguments.cpp
  bench.cpp
  cache.cpp
  command.cpp
  contenders.cpp
  contest.cpp
  diagram.cpp
  explain.cpp
  gpu_measurement.cpp
  held_signals.cpp
  ir_file.cpp
  main.cpp
  measurement.cpp
  npy_file.cpp
  operand_files.cpp
  output_file.cpp
  replay.cpp
  report.cpp
  run.cpp
  suite.cpp
  tune.cpp
  cached_choices.cpp
)
set_target_properties(reaxis_cli PROPERTIES OUTPUT_NAME reaxis)
add_executable(Reaxis::cli ALIAS reaxis_cli)
target_link_libraries(reaxis_cli PRIVATE
  reaxis reaxis_compiler reaxis_cuda_driver reaxis_measure reaxis_generic reaxis_npy reaxis_format ${CMAKE_DL_LIBS}
  CLI11::CLI11 nlohmann_json::nlohmann_json)
add_dependencies(reaxis_cli reaxis-worker)
# These two only wrap large header libraries, which compile several times faster unoptimised.
set_source_files_properties(command.cpp report.cpp PROPERTIES COMPILE_OPTIONS -O0)
