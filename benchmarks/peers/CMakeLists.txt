# What the benchmarks written in Python need of C++.
find_package(nanobind CONFIG REQUIRED)
nanobind_add_module(reaxis_peers NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN reaxis_peers native.cpp)
target_link_libraries(reaxis_peers PRIVATE reaxis reaxis_measure reaxis_onednn)
set_target_properties(reaxis_peers PROPERTIES
  EXCLUDE_FROM_ALL ON
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/python")
