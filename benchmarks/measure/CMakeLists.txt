add_library(reaxis_measure STATIC
  buffers.cpp
  case_file.cpp
  check.cpp
  copy_ceiling.cpp
  random_cases.cpp
  timing.cpp
)
target_link_libraries(reaxis_measure PUBLIC reaxis_core PRIVATE reaxis_os Threads::Threads)
