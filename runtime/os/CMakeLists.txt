add_library(reaxis_os STATIC
  executable_kernel.cpp
  file.cpp
  host.cpp
)
target_link_libraries(reaxis_os PUBLIC reaxis_core)
