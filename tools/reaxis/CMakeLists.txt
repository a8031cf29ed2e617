find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(reaxis_npy STATIC npy.cpp python_literal.cpp)
target_link_libraries(reaxis_npy PUBLIC reaxis_core)

add_executable(reaxis_cli
  arguments.cpp
  bench.cpp
  cache.cpp
  command.cpp
  explain.cpp
  main.cpp
  report.cpp
  run.cpp
  suite.cpp
  trial.cpp
  tune.cpp
)
set_target_properties(reaxis_cli PROPERTIES OUTPUT_NAME reaxis)
target_link_libraries(reaxis_cli PRIVATE
  reaxis reaxis_compiler reaxis_measure reaxis_npy reaxis_os
  CLI11::CLI11 nlohmann_json::nlohmann_json)
add_dependencies(reaxis_cli reaxis-worker)
# These two only wrap large header libraries, which compile several times faster unoptimised.
set_source_files_properties(command.cpp report.cpp PROPERTIES COMPILE_OPTIONS -O0)
