# Builds inside Reaxis, or on its own against an installed one.
if(NOT TARGET Reaxis::cli)
  cmake_minimum_required(VERSION 3.25)
  project(ReaxisAot LANGUAGES C)
  find_package(Reaxis REQUIRED)
endif()

reaxis_add_kernels(to_planar REQUEST "u8[?,64,3] permute(2,0,1)")

add_executable(planar planar.c)
target_link_libraries(planar PRIVATE to_planar)
set_target_properties(planar PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
add_test(NAME example_aot COMMAND planar)
