cmake_minimum_required(VERSION 3.25)
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/cmake")
option(REAXIS_BUILD_COMPILER "Build the compiler and the tools (needs MLIR 22)" ON)
include(ReaxisToolchain)

project(Reaxis VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "A JIT compiler for tensor layout changes")

include(CMakeDependentOption)
option(REAXIS_WITH_HALIDE "Build the Halide back end, if Halide is found" ON)
cmake_dependent_option(REAXIS_BUILD_PYTHON "Build the Python package (needs nanobind and NumPy)"
                       OFF PROJECT_IS_TOP_LEVEL OFF)
cmake_dependent_option(REAXIS_BUILD_TESTS "Build the tests, examples and benchmarks"
                       ON PROJECT_IS_TOP_LEVEL OFF)

include(ReaxisOptions)
include(ReaxisDependencies)
include(ReaxisAot)

add_subdirectory(runtime)
if(NOT PROJECT_IS_TOP_LEVEL)
  include(ReaxisSubproject)
  return()
endif()

add_subdirectory(tools/measure EXCLUDE_FROM_ALL)
if(REAXIS_BUILD_COMPILER)
  include(ReaxisMLIR)
  add_subdirectory(dialects)
  add_subdirectory(compiler)
  add_subdirectory(tools)
endif()
if(REAXIS_BUILD_PYTHON)
  add_subdirectory(python)
endif()
if(NOT SKBUILD)
  include(ReaxisInstall)
endif()
if(REAXIS_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
  add_subdirectory(benchmarks)
endif()
