# What the JIT needs. It is compiled once, and linked both below and into reaxis_compiler.
add_library(reaxis_dialect_objects OBJECT)
target_link_libraries(reaxis_dialect_objects PUBLIC reaxis_core reaxis_generic reaxis_mlir_headers)
target_compile_options(reaxis_dialect_objects PRIVATE -fvisibility-inlines-hidden)

# The whole dialect over the shared libMLIR, for other projects. compiler/plugin adds to it.
add_library(reaxis_dialect SHARED Registration.cpp)
add_library(Reaxis::dialect ALIAS reaxis_dialect)
target_link_libraries(reaxis_dialect
  PRIVATE reaxis_dialect_objects
  PUBLIC reaxis_core "$<BUILD_INTERFACE:reaxis_mlir_headers>" MLIR LLVM)
target_compile_options(reaxis_dialect PRIVATE -fvisibility-inlines-hidden)

add_subdirectory(Buffer)
add_subdirectory(IR)
add_subdirectory(Gpu)
add_subdirectory(Shuffle)
add_subdirectory(Tensor)
add_subdirectory(reference)
