add_library(reaxis_tier_test OBJECT tier_test.cpp)
target_link_libraries(reaxis_tier_test PUBLIC reaxis_test_gpu reaxis_test_support GTest::gmock)
target_compile_options(reaxis_tier_test PRIVATE -O0)
target_compile_definitions(reaxis_tier_test PRIVATE
  $<$<OR:$<BOOL:${REAXIS_BUILD_COMPILER}>,$<BOOL:${REAXIS_TEST_WORKER}>>:REAXIS_TEST_MLIR>
  $<$<TARGET_EXISTS:reaxis_halide>:REAXIS_TEST_HALIDE>)

reaxis_add_test(differential_test
  SOURCES arithmetic_test.cpp float_mode_test.cpp movement_test.cpp refusal_test.cpp
  LIBRARIES reaxis_tier_test ARGUMENTS --gtest_filter=-Cuda/*)
# A sanitizer sees nothing of what the test driver interprets, and slows it down.
if(REAXIS_CUDA_CLANG AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize" AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME cuda_differential_test COMMAND differential_test --gtest_filter=Cuda/*)
  set_tests_properties(cuda_differential_test PROPERTIES
    ENVIRONMENT "REAXIS_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache/cuda_differential_test")
  reaxis_use_test_driver(cuda_differential_test)
endif()
# On a slow, busy machine Halide can take longer over one kernel than a worker is given.
set_property(TEST differential_test APPEND PROPERTY ENVIRONMENT REAXIS_WORKER_TIMEOUT=120)
# Another build's worker has compiled these kernels already, and would only make the same again.
if(REAXIS_TEST_WORKER)
  cmake_path(GET REAXIS_TEST_WORKER PARENT_PATH programs)
  set_tests_properties(differential_test PROPERTIES
    ENVIRONMENT "REAXIS_CACHE_DIR=${programs}/../tests/cache/differential_test")
endif()

reaxis_add_test(huge_test SOURCES huge_test.cpp LIBRARIES reaxis_tier_test
                ARGUMENTS --gtest_filter=-Cuda/*)
target_compile_options(huge_test PRIVATE -O2)
set_tests_properties(huge_test PROPERTIES LABELS release)
