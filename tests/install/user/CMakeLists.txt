# A user's project, which fetches Reaxis if it is given a URL and otherwise finds it installed.
cmake_minimum_required(VERSION 3.25)
project(ReaxisUser LANGUAGES C CXX)
enable_testing()

if(URL)
  include(FetchContent)
  # The compiler's build is then as deep in the sources as build/release, so ccache serves both.
  set(folder "${CMAKE_BINARY_DIR}/reaxis")
  FetchContent_Declare(Reaxis GIT_REPOSITORY "${URL}" GIT_TAG main
                       SOURCE_DIR "${folder}" BINARY_DIR "${folder}/build"
                       PATCH_COMMAND "${CMAKE_COMMAND}" -E make_directory build)
  FetchContent_MakeAvailable(Reaxis)
else()
  # As a project would that was written for the first release.
  find_package(Reaxis 0.1 REQUIRED)
endif()

add_executable(probe probe.c)
target_link_libraries(probe PRIVATE Reaxis::reaxis)
set_target_properties(probe PROPERTIES INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
install(TARGETS probe)

reaxis_add_kernels(to_planar REQUEST "u8[?,64,3] permute(2,0,1)")
add_executable(planar planar.c)
target_link_libraries(planar PRIVATE to_planar)

add_library(own_code OBJECT own_code.cpp)
target_link_libraries(own_code PRIVATE Reaxis::reaxis)
