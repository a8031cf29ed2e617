cmake_minimum_required(VERSION 3.25)
project(Reaxis VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A JIT compiler for tensor layout changes")

option(REAXIS_BUILD_COMPILER "Build the compiler and the tools (needs MLIR 22)" ON)
option(REAXIS_BUILD_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(ReaxisOptions)

add_subdirectory(runtime)
add_subdirectory(benchmarks/measure EXCLUDE_FROM_ALL)
if(REAXIS_BUILD_COMPILER)
  include(ReaxisMLIR)
  add_subdirectory(dialects)
  add_subdirectory(compiler)
  add_subdirectory(tools)
endif()
if(REAXIS_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
  add_subdirectory(benchmarks)
endif()
