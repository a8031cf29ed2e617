find_package(Threads REQUIRED)

add_library(reaxis_measure STATIC
  buffers.cpp
  case_file.cpp
  check.cpp
  copy_ceiling.cpp
  timing.cpp
)
target_link_libraries(reaxis_measure PUBLIC reaxis_core PRIVATE Threads::Threads)
