# reaxis_add_test(<name> SOURCES <files> LIBRARIES <targets> [ARGUMENTS <words>])
#
# One GoogleTest program, and one CTest test.
function(reaxis_add_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES;ARGUMENTS" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE ${ARG_LIBRARIES} GTest::gmock GTest::gtest_main)
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}")
  # Test bodies compile several times faster unoptimised.
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
  add_test(NAME ${name} COMMAND ${name} ${ARG_ARGUMENTS})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "REAXIS_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache/${name}")
endfunction()

set(REAXIS_TEST_DRIVER_DIR "${PROJECT_BINARY_DIR}/tests/driver")
# Has a test find the test driver as libcuda.so.1, whether or not the machine has a GPU.
function(reaxis_use_test_driver name)
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT_MODIFICATION
    "LD_LIBRARY_PATH=path_list_prepend:${REAXIS_TEST_DRIVER_DIR}" "CUDA_VISIBLE_DEVICES=unset:")
endfunction()

add_subdirectory(support)
add_subdirectory(cuda)
# TSan has nothing to find in tests that start no thread.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread")
  add_subdirectory(core)
endif()
add_subdirectory(differential)
add_subdirectory(fuzz)
add_subdirectory(runtime)

if(REAXIS_BUILD_COMPILER)
  add_subdirectory(compiler)
  add_subdirectory(lit)
endif()

if(REAXIS_BUILD_COMPILER AND REAXIS_BUILD_PYTHON)
  include(Pytest.cmake)
endif()
