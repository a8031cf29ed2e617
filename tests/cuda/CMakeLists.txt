add_library(test_driver SHARED
  driver/functions.cpp driver/grid.cpp driver/memory.cpp driver/operations.cpp driver/parse.cpp
  driver/state.cpp)
target_include_directories(test_driver PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(test_driver PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(test_driver PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY "${REAXIS_TEST_DRIVER_DIR}")

add_library(reaxis_test_gpu STATIC gpu.cpp)
target_link_libraries(reaxis_test_gpu PUBLIC reaxis reaxis_cuda_driver)
add_dependencies(reaxis_test_gpu test_driver)

# The sanitizers check the runtime with another build's worker.
if(REAXIS_CUDA_CLANG AND (REAXIS_BUILD_COMPILER OR REAXIS_TEST_WORKER))
  reaxis_add_test(cuda_test SOURCES driver_test.cpp runtime_test.cpp
                  LIBRARIES reaxis_runtime_fixture reaxis_test_gpu)
  reaxis_use_test_driver(cuda_test)
endif()

if(REAXIS_CUDA_CLANG AND REAXIS_BUILD_COMPILER)
  reaxis_add_test(cuda_schedule_test SOURCES counts_test.cpp schedule_test.cpp
                  LIBRARIES reaxis_measure reaxis_test_gpu reaxis_test_support)
  target_compile_definitions(cuda_schedule_test PRIVATE
    CASE_FOLDER="${PROJECT_SOURCE_DIR}/benchmarks/cases")
  reaxis_use_test_driver(cuda_schedule_test)
endif()
