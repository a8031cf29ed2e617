add_library(reaxis_generic STATIC
  arithmetic.cpp
  copy.cpp
  generic_kernel.cpp
  pixels.cpp
  transpose.cpp
  traversal.cpp
)
target_link_libraries(reaxis_generic PUBLIC reaxis_core)
