reaxis_add_test(core_test
  SOURCES layout_test.cpp normalise_test.cpp request_test.cpp schedule_text_test.cpp
  LIBRARIES reaxis_core reaxis_test_support)

reaxis_add_test(generic_kernel_test
  SOURCES generic_kernel_test.cpp program_test.cpp
  LIBRARIES reaxis_generic reaxis_test_stages)
