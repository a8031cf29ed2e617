# Sets `test_python` to a script that starts Python with ASan's runtime, which has UBSan's in it. The
# interpreter has no sanitizer of its own, and ASan must be loaded before anything else is.

if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  set(runtime_name "libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so")
else()
  set(runtime_name libasan.so)
endif()
execute_process(COMMAND "${CMAKE_CXX_COMPILER}" "-print-file-name=${runtime_name}"
  OUTPUT_VARIABLE asan_runtime OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
if(NOT IS_ABSOLUTE "${asan_runtime}")
  message(FATAL_ERROR "The Python tests need ${runtime_name}, which the compiler cannot find")
endif()

set(test_python "${PROJECT_BINARY_DIR}/tests/bin/sanitized-python")
# Python frees little as it exits, so a check for leaks would only report the interpreter's.
file(WRITE "${test_python}"
"#!/bin/sh
export LD_PRELOAD='${asan_runtime}' LSAN_OPTIONS=detect_leaks=0 REAXIS_TEST_PYTHON=\"$0\"
export PYTHONMALLOC=malloc PYTHONPATH='${CMAKE_CURRENT_LIST_DIR}'\"\${PYTHONPATH:+:$PYTHONPATH}\"
exec '${Python_EXECUTABLE}' \"$@\"
")
file(CHMOD "${test_python}" PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
