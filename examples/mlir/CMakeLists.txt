# Builds inside Reaxis, or on its own against an installed one.
if(NOT TARGET Reaxis::dialect)
  cmake_minimum_required(VERSION 3.25)
  project(ReaxisStrategy LANGUAGES C CXX)
  find_package(Reaxis REQUIRED COMPONENTS dialect)
endif()

add_library(strips MODULE strips.cpp)
target_link_libraries(strips PRIVATE Reaxis::dialect)
set_target_properties(strips PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
