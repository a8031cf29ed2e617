# What the benchmarks written in Python need of C++.
find_package(nanobind CONFIG REQUIRED)
find_package(Eigen3 3.4 CONFIG QUIET)
if(NOT Eigen3_FOUND)
  message(STATUS "No Eigen, so no reaxis_peers; ./dev bench installs it")
  return()
endif()

nanobind_add_module(reaxis_peers NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN reaxis_peers
  eigen.cpp native.cpp)
target_link_libraries(reaxis_peers PRIVATE reaxis reaxis_measure reaxis_onednn Eigen3::Eigen)
set_target_properties(reaxis_peers PROPERTIES
  EXCLUDE_FROM_ALL ON
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/python")
set_source_files_properties(eigen.cpp PROPERTIES
  COMPILE_OPTIONS "-O3;-march=native"
  SKIP_UNITY_BUILD_INCLUSION ON)

# images.py compiles this itself. The target tells clang-tidy how to read it.
add_library(reaxis_image_loops OBJECT EXCLUDE_FROM_ALL image_loops.c)
