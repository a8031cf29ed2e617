# A user's project, which tests/lit/install.test builds against an installed Reaxis.
cmake_minimum_required(VERSION 3.25)
project(ReaxisUser LANGUAGES C CXX)
find_package(Reaxis REQUIRED COMPONENTS compiler dialect)

add_executable(transpose ../../examples/transpose.c)
target_link_libraries(transpose PRIVATE Reaxis::reaxis)

add_executable(in_process ../../examples/in_process.cpp)
target_link_libraries(in_process PRIVATE Reaxis::compiler)

add_subdirectory(../../examples/aot aot)
add_subdirectory(../../examples/mlir mlir)
