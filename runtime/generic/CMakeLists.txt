add_library(reaxis_generic STATIC
  arithmetic.cpp
  copy.cpp
  generic_kernel.cpp
  passes.cpp
  pixels.cpp
  runs.cpp
  transpose.cpp
  traversal.cpp
)
target_link_libraries(reaxis_generic PUBLIC reaxis_core)
