find_program(REAXIS_LIT NAMES lit llvm-lit HINTS "${LLVM_TOOLS_BINARY_DIR}" REQUIRED)

set(lit "${REAXIS_LIT}" --verbose --succinct
  "--param=build=${PROJECT_BINARY_DIR}" "--param=llvm_tools=${LLVM_TOOLS_BINARY_DIR}"
  "--param=cc=${CMAKE_C_COMPILER}" "--param=cxx=${CMAKE_CXX_COMPILER}" "--param=cmake=${CMAKE_COMMAND}"
  "--param=halide=$<TARGET_EXISTS:reaxis_halide>" "${CMAKE_CURRENT_SOURCE_DIR}")

# These need only our own programs. The others mix what we build with what is not sanitized.
set(passes ":: (tensor/|buffer/|workbench/.*[.]mlir)")
add_test(NAME lit_passes COMMAND ${lit} "--filter=${passes}")
add_test(NAME lit_tools COMMAND ${lit} "--filter-out=${passes}")
set_tests_properties(lit_tools PROPERTIES LABELS unsanitized)
