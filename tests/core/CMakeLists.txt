reaxis_add_test(generic_kernel_test
  SOURCES generic_kernel_test.cpp
  LIBRARIES reaxis_generic reaxis_test_stages)
