# Chooses what a build with no preset has left open. It comes before project(), which fixes the
# compiler, and it leaves a parent project's choices alone.

if(NOT CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  return()
endif()

if(NOT DEFINED ENV{CMAKE_BUILD_TYPE})
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, Debug, RelWithDebInfo or MinSizeRel")
endif()

# Under pip, CXX is always set: by default to the compiler that built Python.
if(CMAKE_CXX_COMPILER OR CMAKE_TOOLCHAIN_FILE OR DEFINED ENV{CMAKE_TOOLCHAIN_FILE}
   OR (DEFINED ENV{CXX} AND NOT SKBUILD))
  return()
endif()

find_program(clang clang-22 NO_CACHE)
find_program(clangxx clang++-22 NO_CACHE)
find_program(lld ld.lld-22 NO_CACHE)
separate_arguments(named_compiler UNIX_COMMAND "$ENV{CXX}")
find_program(any_compiler NAMES ${named_compiler} c++ g++ clang++ NO_CACHE)

if(REAXIS_BUILD_COMPILER AND clang AND clangxx)
  set(CMAKE_C_COMPILER "${clang}" CACHE FILEPATH "")
  set(CMAKE_CXX_COMPILER "${clangxx}" CACHE FILEPATH "")
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "")
  if(lld)
    foreach(kind EXE MODULE SHARED)
      set(CMAKE_${kind}_LINKER_FLAGS_INIT -fuse-ld=lld-22)
    endforeach()
  endif()
elseif(NOT any_compiler)
  message(FATAL_ERROR "Reaxis needs a C++20 compiler, and none is on the PATH. On Debian 12:\n"
                      "  apt install clang-22 lld-22\n"
                      "For other systems see docs/install.md.")
endif()
