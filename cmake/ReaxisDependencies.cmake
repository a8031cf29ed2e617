# Finds all that the chosen parts need, and names whatever is missing in one message.

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  message(FATAL_ERROR "Reaxis builds only for Linux, and this is ${CMAKE_SYSTEM_NAME}.")
endif()

set(missing "")
set(debian_packages "")

# reaxis_need(<variable that is true if it was found> <what it is> [<Debian package>...])
macro(reaxis_need found description)
  if(NOT ${found})
    string(APPEND missing "  ${description}\n")
    list(APPEND debian_packages ${ARGN})
  endif()
endmacro()

# A macro, so that what MLIR's package defines is there for the whole project.
macro(reaxis_find_mlir)
  find_program(REAXIS_LLVM_CONFIG NAMES llvm-config-22 llvm-config)
  if(REAXIS_LLVM_CONFIG)
    execute_process(COMMAND "${REAXIS_LLVM_CONFIG}" --prefix
                    OUTPUT_VARIABLE llvm_prefix OUTPUT_STRIP_TRAILING_WHITESPACE)
  endif()
  # Debian splits MLIR in two, and its CMake package stops with an error if one half is absent.
  if(MLIR_DIR OR CMAKE_PREFIX_PATH OR NOT llvm_prefix OR EXISTS "${llvm_prefix}/bin/mlir-tblgen")
    find_package(MLIR CONFIG QUIET HINTS ${llvm_prefix})
  endif()
  if(MLIR_FOUND AND NOT LLVM_VERSION_MAJOR EQUAL 22)
    set(other_version " (${MLIR_DIR} has ${LLVM_PACKAGE_VERSION})")
    set(MLIR_FOUND FALSE)
  endif()
  reaxis_need(MLIR_FOUND "LLVM and MLIR 22, with mlir-tblgen${other_version}"
              clang-22 lld-22 llvm-22-dev libmlir-22-dev mlir-22-tools zlib1g-dev libzstd-dev)
endmacro()

# MLIR identifies traits and interfaces by the names that the compiler gives to types. GCC's differ
# from Clang's, and a mixture would build but then silently miss them.
macro(reaxis_need_compiler_of_mlir)
  get_target_property(mlir_archive MLIRIR LOCATION)
  file(STRINGS "${mlir_archive}" type_name REGEX "\\[(with )?DesiredTypeName = " LIMIT_COUNT 1)
  string(COMPARE EQUAL "${CMAKE_CXX_COMPILER_ID}" GNU is_gcc)
  string(COMPARE EQUAL "${CMAKE_CXX_COMPILER_ID}" Clang is_clang)
  set(why "which built the MLIR in ${MLIR_INSTALL_PREFIX}, in place of ${CMAKE_CXX_COMPILER}")
  if(type_name MATCHES "with DesiredTypeName")
    reaxis_need(is_gcc "GCC, ${why}: set CMAKE_C_COMPILER and CMAKE_CXX_COMPILER")
  elseif(type_name)
    reaxis_need(is_clang "Clang, ${why}" clang-22 lld-22)
  endif()
endmacro()

find_package(Threads REQUIRED)
find_path(REAXIS_DLPACK_INCLUDE_DIR dlpack/dlpack.h)
reaxis_need(REAXIS_DLPACK_INCLUDE_DIR "DLPack's header, dlpack/dlpack.h" libdlpack-dev)
find_path(REAXIS_XXHASH_INCLUDE_DIR xxhash.h)
reaxis_need(REAXIS_XXHASH_INCLUDE_DIR "xxHash's header, xxhash.h" libxxhash-dev)

# In a subproject the compiler has a build of its own, which comes through here in its turn.
if(REAXIS_BUILD_COMPILER AND PROJECT_IS_TOP_LEVEL)
  reaxis_find_mlir()
  if(MLIR_FOUND)
    reaxis_need_compiler_of_mlir()
    if(LLVM_ENABLE_ZLIB)
      reaxis_need(ZLIB_FOUND "zlib, which LLVM links" zlib1g-dev)
    endif()
    if(LLVM_ENABLE_ZSTD)
      reaxis_need(zstd_FOUND "Zstandard, which LLVM links" libzstd-dev)
    endif()
  endif()
  find_package(CLI11 QUIET)
  reaxis_need(CLI11_FOUND "CLI11" libcli11-dev)
  find_package(nlohmann_json QUIET)
  reaxis_need(nlohmann_json_FOUND "nlohmann/json" nlohmann-json3-dev)
endif()

if(REAXIS_BUILD_PYTHON)
  find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module NumPy)
  reaxis_need(Python_Development.Module_FOUND "Python 3.10 or later, with its headers" python3-dev)
  if(Python_Development.Module_FOUND)
    execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    find_package(nanobind CONFIG QUIET)
    reaxis_need(nanobind_FOUND "nanobind: ${Python_EXECUTABLE} -m pip install nanobind")
    reaxis_need(Python_NumPy_FOUND "NumPy: ${Python_EXECUTABLE} -m pip install numpy")
  endif()
endif()

if(REAXIS_BUILD_TESTS)
  find_package(GTest QUIET)
  reaxis_need(GTest_FOUND "GoogleTest, unless REAXIS_BUILD_TESTS is OFF" libgtest-dev libgmock-dev)
endif()

if(missing)
  if(debian_packages)
    list(JOIN debian_packages " " debian_packages)
    string(APPEND missing "On Debian 12:\n  apt install ${debian_packages}\n")
  endif()
  if(NOT SKBUILD)
    string(APPEND missing "Then run CMake with --fresh, so that it looks again.\n")
  endif()
  message(FATAL_ERROR "Reaxis cannot be built without:\n${missing}"
    "For other systems, an LLVM in another place, or the runtime alone, see docs/install.md.")
endif()
