# Defines the target Reaxis::Halide if there is a Halide to be had: the first of Halide_ROOT, the
# `halide` wheel in the Python environment, and Debian's Halide 14. The wheel's own CMake package
# needs a newer CMake than Debian 12 has, so this looks for the header and the library itself.

if(NOT REAXIS_WITH_HALIDE)
  return()
endif()

set(roots ${Halide_ROOT})
if(NOT Python_FOUND)
  find_package(Python COMPONENTS Interpreter QUIET)
endif()
if(Python_FOUND)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
            "import importlib.util as u; print(u.find_spec('halide').submodule_search_locations[0])"
    OUTPUT_VARIABLE wheel OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  list(APPEND roots ${wheel})
endif()

# Not cached, so that a Halide that is installed later takes over.
find_path(header_folder Halide.h HINTS ${roots} PATH_SUFFIXES include include/halide14 halide14
          NO_CACHE)
find_library(library NAMES Halide Halide14 NAMES_PER_DIR HINTS ${roots}
             PATH_SUFFIXES lib64 lib "lib/${CMAKE_LIBRARY_ARCHITECTURE}" NO_CACHE)
if(NOT header_folder OR NOT library)
  message(STATUS "Halide was not found, so its back end is left out")
  return()
endif()
message(STATUS "Found Halide: ${library}")

add_library(Reaxis::Halide SHARED IMPORTED GLOBAL)
set_target_properties(Reaxis::Halide PROPERTIES
  IMPORTED_LOCATION "${library}" INTERFACE_INCLUDE_DIRECTORIES "${header_folder}")
if(library MATCHES "Halide14")
  # Its header does not say.
  target_compile_definitions(Reaxis::Halide INTERFACE HALIDE_VERSION_MAJOR=14)
endif()
