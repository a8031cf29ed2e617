# Each example checks its own result, and so is a test.
foreach(source transpose.c preprocess.cpp gradient.cpp engine.cpp)
  cmake_path(GET source STEM name)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE Reaxis::reaxis Threads::Threads)
  set_target_properties(example_${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  add_test(NAME example_${name} COMMAND example_${name})
  set_tests_properties(example_${name} PROPERTIES
    ENVIRONMENT "REAXIS_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache/examples")
endforeach()

if(REAXIS_BUILD_COMPILER)
  add_executable(example_in_process in_process.cpp)
  target_link_libraries(example_in_process PRIVATE Reaxis::compiler)
  set_target_properties(example_in_process PROPERTIES
    OUTPUT_NAME in_process RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  add_test(NAME example_in_process COMMAND example_in_process)

  add_subdirectory(aot)
  add_subdirectory(mlir)
endif()

option(REAXIS_BUILD_ONNXRUNTIME "Build the operator for ONNX Runtime (needs its C headers)" OFF)
set(ONNXRUNTIME_ROOT "" CACHE PATH "The folder in which ONNX Runtime's include folder is")
if(REAXIS_BUILD_ONNXRUNTIME)
  add_subdirectory(onnxruntime)
endif()
