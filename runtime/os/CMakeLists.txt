add_library(reaxis_os STATIC
  cpus.cpp
  executable_kernel.cpp
  file.cpp
  host.cpp
  kept_descriptor.cpp
)
target_link_libraries(reaxis_os PUBLIC reaxis_core PRIVATE ${CMAKE_DL_LIBS})
