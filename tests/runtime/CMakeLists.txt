add_library(reaxis_runtime_fixture STATIC fixture.cpp)
target_link_libraries(reaxis_runtime_fixture PUBLIC reaxis reaxis_test_support GTest::gmock)
target_compile_options(reaxis_runtime_fixture PRIVATE -O0)

reaxis_add_test(runtime_api_test
  SOURCES dlpack_test.cpp plan_test.cpp request_test.cpp settings_test.cpp steps_test.cpp
          threads_test.cpp
  LIBRARIES reaxis_runtime_fixture reaxis_os)

reaxis_add_test(runtime_race_test SOURCES race_test.cpp LIBRARIES reaxis_learning reaxis_test_support)

if(REAXIS_BUILD_COMPILER OR REAXIS_TEST_WORKER)
  add_executable(fake_worker fake_worker.cpp "${PROJECT_SOURCE_DIR}/compiler/worker/serve.cpp")
  target_link_libraries(fake_worker PRIVATE reaxis_format Threads::Threads)
  add_executable(test_host host.cpp)
  target_include_directories(test_host PRIVATE "${PROJECT_SOURCE_DIR}")
  target_link_libraries(test_host PRIVATE reaxis ${CMAKE_DL_LIBS})
  set_target_properties(fake_worker test_host PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")

  find_library(REAXIS_OTHER_LLVM NAMES LLVM-14 LLVM-15 LLVM-16 LLVM-19 LLVM-22 LLVM)
  reaxis_add_test(runtime_jit_test
    SOURCES cache_test.cpp learning_test.cpp modes_test.cpp process_test.cpp schedule_test.cpp
            stack_test.cpp worker_test.cpp
    LIBRARIES reaxis_runtime_fixture reaxis_format)
  target_compile_definitions(runtime_jit_test PRIVATE
    FAKE_WORKER="$<TARGET_FILE:fake_worker>" HOST="$<TARGET_FILE:test_host>"
    OTHER_LLVM="$<$<BOOL:${REAXIS_OTHER_LLVM}>:${REAXIS_OTHER_LLVM}>")
  add_dependencies(runtime_jit_test fake_worker test_host)
endif()

# A sanitizer replaces the allocator itself, and adds symbols and bulk.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  reaxis_add_test(runtime_allocation_test SOURCES allocation_test.cpp
    LIBRARIES reaxis ${CMAKE_DL_LIBS})
  add_test(NAME runtime_library COMMAND "${CMAKE_COMMAND}"
    "-DLIBRARY=$<TARGET_FILE:reaxis>" "-DSYMBOLS=${CMAKE_CURRENT_SOURCE_DIR}/exported_symbols.txt"
    "-DNM=${CMAKE_NM}" "-DREADELF=${CMAKE_READELF}" "-DSTRIP=${CMAKE_STRIP}"
    -P "${CMAKE_CURRENT_SOURCE_DIR}/check_library.cmake")

  function(reaxis_must_not_compile mistake message)
    string(TOLOWER "static_${mistake}" name)
    add_test(NAME ${name} COMMAND "${CMAKE_CXX_COMPILER}" -std=c++20 -fsyntax-only -D${mistake}
      "-I${PROJECT_SOURCE_DIR}/runtime/include" "${CMAKE_CURRENT_SOURCE_DIR}/must_not_compile.cpp")
    set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "error: [^\n]*${message}")
  endfunction()
  reaxis_must_not_compile(REPEATED_AXIS "an axis is repeated")
  reaxis_must_not_compile(AXIS_OUT_OF_RANGE "an axis is out of range")
  reaxis_must_not_compile(MISSING_AXIS "a permutation names every axis")
  reaxis_must_not_compile(WRONG_SHAPE "no match")
endif()

find_program(REAXIS_AARCH64_GCC aarch64-linux-gnu-gcc)
find_program(REAXIS_AARCH64_GXX aarch64-linux-gnu-g++)
find_program(REAXIS_QEMU_AARCH64 qemu-aarch64)
add_test(NAME runtime_on_aarch64 COMMAND "${CMAKE_COMMAND}"
  "-DSOURCE=${PROJECT_SOURCE_DIR}" "-DBUILD=${CMAKE_CURRENT_BINARY_DIR}/aarch64"
  "-DGCC=${REAXIS_AARCH64_GCC}" "-DGXX=${REAXIS_AARCH64_GXX}" "-DQEMU=${REAXIS_QEMU_AARCH64}"
  -P "${CMAKE_CURRENT_SOURCE_DIR}/cross_build.cmake")
set_tests_properties(runtime_on_aarch64 PROPERTIES LABELS release)
if(NOT (REAXIS_AARCH64_GCC AND REAXIS_AARCH64_GXX AND REAXIS_QEMU_AARCH64))
  set_tests_properties(runtime_on_aarch64 PROPERTIES DISABLED ON)
endif()
