# Reaxis inside another project, by FetchContent or add_subdirectory.
#
# The runtime is built as part of that project. The compiler runs in another process anyway, so it
# gets a build of its own, where it is optimised, has the C++ compiler that MLIR needs, and cannot
# meet the parent's flags or the parent's LLVM.

install(TARGETS reaxis LIBRARY NAMELINK_SKIP COMPONENT reaxis)
if(NOT REAXIS_BUILD_COMPILER)
  return()
endif()
if(CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "As a subproject Reaxis cannot cross-compile its compiler. "
                      "Set REAXIS_BUILD_COMPILER to OFF for the runtime alone.")
endif()

set(REAXIS_COMPILER_OPTIONS "" CACHE STRING "A list of CMake options for the compiler's own build")
set(build "${PROJECT_BINARY_DIR}/compiler")

set(options -DREAXIS_BUILD_TESTS=OFF)
find_program(ninja ninja NO_CACHE)
if(ninja)
  list(APPEND options -G Ninja)
endif()
foreach(name CMAKE_PREFIX_PATH CMAKE_INSTALL_BINDIR CMAKE_INSTALL_LIBDIR CMAKE_CXX_COMPILER_LAUNCHER
             REAXIS_DLPACK_INCLUDE_DIR REAXIS_XXHASH_INCLUDE_DIR REAXIS_WITH_HALIDE Halide_ROOT)
  if(NOT "${${name}}" STREQUAL "")
    string(REPLACE ";" "\\;" value "${${name}}")
    list(APPEND options "-D${name}=${value}")
  endif()
endforeach()
set(parent_settings CC CXX CFLAGS CXXFLAGS LDFLAGS CMAKE_BUILD_TYPE CMAKE_GENERATOR
                    CMAKE_TOOLCHAIN_FILE)
list(TRANSFORM parent_settings PREPEND --unset=)

# Now and not while building, so that a missing dependency shows at once. Afresh, because a CMake
# cache would hold on to a compiler or an LLVM that the user has since replaced.
execute_process(
  COMMAND "${CMAKE_COMMAND}" -E env ${parent_settings} "${CMAKE_COMMAND}" --fresh
          -S "${PROJECT_SOURCE_DIR}" -B "${build}" ${options} ${REAXIS_COMPILER_OPTIONS}
  OUTPUT_QUIET RESULT_VARIABLE failed)
if(failed)
  message(FATAL_ERROR "Reaxis could not configure its compiler, for the reason above. Options for "
    "that build go in REAXIS_COMPILER_OPTIONS; REAXIS_BUILD_COMPILER=OFF leaves it out.")
endif()

# The link is where the runtime looks.
add_custom_target(reaxis_worker
  COMMAND "${CMAKE_COMMAND}" --build "${build}" --target reaxis-worker USES_TERMINAL VERBATIM)
add_dependencies(reaxis reaxis_worker)
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
file(CREATE_LINK ../compiler/bin/reaxis-worker "${PROJECT_BINARY_DIR}/bin/reaxis-worker" SYMBOLIC)

# Built only if something uses it, as reaxis_add_kernels() does.
add_custom_target(reaxis_cli
  COMMAND "${CMAKE_COMMAND}" --build "${build}" --target reaxis_cli
  BYPRODUCTS "${build}/bin/reaxis" USES_TERMINAL VERBATIM)
add_dependencies(reaxis_cli reaxis_worker)
add_executable(Reaxis::cli IMPORTED GLOBAL)
set_target_properties(Reaxis::cli PROPERTIES IMPORTED_LOCATION "${build}/bin/reaxis")
add_dependencies(Reaxis::cli reaxis_cli)

install(PROGRAMS "${build}/bin/reaxis-worker" TYPE BIN COMPONENT reaxis)
install(PROGRAMS "${build}/lib/libreaxis_compiler.so.${REAXIS_CXX_ABI}" TYPE LIB COMPONENT reaxis)
install(PROGRAMS "${build}/lib/libreaxis_halide.so" TYPE LIB COMPONENT reaxis OPTIONAL)
