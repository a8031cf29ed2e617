# Settings that every target of the project shares.

include(GNUInstallDirs)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# Most of a file's compile time goes to headers and templates that its neighbours need too. So no
# two files of a target may give a local name to different things.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()
set(CMAKE_UNITY_BUILD_BATCH_SIZE 11)

# Unlike the C API, the compiler's C++ libraries may change with every minor version.
set(REAXIS_CXX_ABI ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# The runtime depends on these, whatever a parent project's flags say.
if(NOT PROJECT_IS_TOP_LEVEL)
  add_compile_options(-fexceptions -frtti -fno-fast-math -Wno-error)
endif()

# The build tree has the shape of an installed one, so the runtime finds its worker the same way.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

# Every tier gives the same bits, which a fused multiply-add would break.
add_compile_options(-Wall -Wextra -Werror=switch -Wno-missing-field-initializers -ffp-contract=off
                    -ffunction-sections -fdata-sections)

# GCC 12 reports an impossible overlap in `"literal" + std::string`.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)
endif()
