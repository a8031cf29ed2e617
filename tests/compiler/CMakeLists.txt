reaxis_add_test(llvm_test SOURCES llvm_test.cpp LIBRARIES reaxis_compiler)
