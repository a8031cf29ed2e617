add_library(reaxis_measure STATIC
  buffers.cpp
  case_file.cpp
  check.cpp
  copy_ceiling.cpp
  input_file.cpp
  random_cases.cpp
  timing.cpp
)
target_link_libraries(reaxis_measure PUBLIC reaxis_core reaxis_os PRIVATE Threads::Threads)
