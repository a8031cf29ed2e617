# Compiled once, then linked both here, against the shared libMLIR, and into reaxis_compiler.
add_library(reaxis_dialect_objects OBJECT Registration.cpp)
target_link_libraries(reaxis_dialect_objects PUBLIC reaxis_core reaxis_mlir_headers)
target_compile_options(reaxis_dialect_objects PRIVATE -fvisibility-inlines-hidden)

add_subdirectory(Buffer)
add_subdirectory(IR)
add_subdirectory(Shuffle)

# The library for other MLIR projects, which is also the plug-in for mlir-opt.
add_library(reaxis_dialect SHARED Plugin.cpp)
target_link_libraries(reaxis_dialect
  PRIVATE reaxis_dialect_objects
  PUBLIC reaxis_core "$<BUILD_INTERFACE:reaxis_mlir_headers>" MLIR LLVM)
