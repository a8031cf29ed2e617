reaxis_add_test(llvm_test SOURCES llvm_test.cpp LIBRARIES reaxis_compiler)
reaxis_add_test(shares_test SOURCES shares_test.cpp LIBRARIES reaxis_dialect)
reaxis_add_test(tensor_level_test SOURCES tensor_level_test.cpp
  LIBRARIES reaxis_compiler reaxis_workbench reaxis_test_support)

add_library(reaxis_test_schedules STATIC random_schedule.cpp schedule_check.cpp)
target_link_libraries(reaxis_test_schedules
  PUBLIC reaxis_compiler reaxis_os reaxis_test_stages GTest::gtest)
target_compile_options(reaxis_test_schedules PRIVATE -O0)

reaxis_add_test(schedule_test
  SOURCES alternatives_test.cpp network_test.cpp planner_test.cpp schedule_test.cpp
  LIBRARIES reaxis_compiler reaxis_planner reaxis_os reaxis_test_schedules)
add_test(NAME schedule_test_long COMMAND schedule_test --gtest_filter=Random*:*EveryIsa)
set_tests_properties(schedule_test_long PROPERTIES LABELS release ENVIRONMENT REAXIS_TEST_SCALE=4)

reaxis_add_test(steps_test SOURCES steps_test.cpp
  LIBRARIES reaxis_generic reaxis_workbench reaxis_test_schedules)
add_test(NAME steps_test_long COMMAND steps_test --gtest_filter=*Random*)
set_tests_properties(steps_test_long PROPERTIES LABELS release ENVIRONMENT REAXIS_TEST_SCALE=10)

reaxis_add_test(pipelines_test
  SOURCES dense_tensor.cpp function_writer.cpp pipelines_test.cpp random_function.cpp
  LIBRARIES reaxis_workbench reaxis_test_schedules)
add_test(NAME pipelines_test_long COMMAND pipelines_test)
set_tests_properties(pipelines_test_long PROPERTIES LABELS release ENVIRONMENT REAXIS_TEST_SCALE=25)

find_program(REAXIS_LLD NAMES ld.lld-22 ld.lld REQUIRED)
set(runner "${CMAKE_CURRENT_BINARY_DIR}/aarch64_runner")
add_custom_command(OUTPUT "${runner}"
  COMMAND "${CMAKE_C_COMPILER}" --target=aarch64-linux-gnu -O1 -ffreestanding -nostdlib -static
          "--ld-path=${REAXIS_LLD}" "${CMAKE_CURRENT_SOURCE_DIR}/aarch64_runner.c" -o "${runner}"
  DEPENDS aarch64_runner.c VERBATIM)
reaxis_add_test(aarch64_test SOURCES aarch64_test.cpp "${runner}"
  LIBRARIES reaxis_compiler reaxis_generic reaxis_test_schedules)
target_compile_definitions(aarch64_test PRIVATE "AARCH64_RUNNER=\"${runner}\"")

if(TARGET reaxis_halide)
  reaxis_add_test(halide_test SOURCES halide_test.cpp
    LIBRARIES reaxis_compiler reaxis_os reaxis_test_schedules)
  add_test(NAME halide_test_long COMMAND halide_test --gtest_filter=*Random*)
  set_tests_properties(halide_test_long PROPERTIES LABELS release ENVIRONMENT REAXIS_TEST_SCALE=10)
  target_compile_definitions(aarch64_test PRIVATE REAXIS_TEST_HALIDE)
endif()
