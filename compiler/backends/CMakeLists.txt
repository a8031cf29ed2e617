add_subdirectory(halide)
add_subdirectory(mlir)
