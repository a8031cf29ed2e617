# Runs any function on tensors, so it has all of upstream's dialects, from the shared libMLIR.
add_library(reaxis_workbench SHARED function.cpp)
target_link_libraries(reaxis_workbench
  PUBLIC reaxis_core PRIVATE reaxis_dialect MLIRExecutionEngineShared)
target_compile_options(reaxis_workbench PRIVATE -fvisibility-inlines-hidden)
target_compile_definitions(reaxis_workbench PRIVATE
  "REAXIS_RUNNER_UTILS=\"$<TARGET_FILE:mlir_c_runner_utils>\"")
