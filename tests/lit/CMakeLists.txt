find_program(REAXIS_LIT NAMES lit llvm-lit HINTS "${LLVM_TOOLS_BINARY_DIR}" REQUIRED)

add_test(NAME lit COMMAND "${REAXIS_LIT}" --verbose --succinct
  "--param=build=${PROJECT_BINARY_DIR}" "--param=llvm_tools=${LLVM_TOOLS_BINARY_DIR}"
  "--param=cc=${CMAKE_C_COMPILER}" "--param=cxx=${CMAKE_CXX_COMPILER}" "--param=cmake=${CMAKE_COMMAND}"
  "--param=halide=$<TARGET_EXISTS:reaxis_halide>" "${CMAKE_CURRENT_SOURCE_DIR}")
set_tests_properties(lit PROPERTIES LABELS unsanitized)
