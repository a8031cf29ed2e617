# Each fuzzer takes the sanitizers of the build. CTest runs it from a fixed seed; for an open-ended
# run, start it by hand on a folder of its own followed by its seeds.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang" OR CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread")
  message(STATUS "The fuzzers are left out: they need Clang, and do not go with TSan")
  return()
endif()

# The short runs are for sanitizers. A plain build has only the long ones, and builds `fuzzers` for
# those when asked.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  set(when_asked EXCLUDE_FROM_ALL)
endif()
add_custom_target(fuzzers)

# A build without the command has not looked for it.
find_package(nlohmann_json REQUIRED)

# The parsers once more, with the coverage that guides libFuzzer.
get_target_property(parser_sources reaxis_core SOURCES)
list(TRANSFORM parser_sources PREPEND "runtime/core/")
list(APPEND parser_sources runtime/format/cache_entry.cpp runtime/format/record.cpp
  tools/reaxis/files/npy.cpp tools/reaxis/files/npy_dtype.cpp tools/reaxis/files/python_literal.cpp
  tools/reaxis/files/safetensors.cpp)
list(TRANSFORM parser_sources PREPEND "${PROJECT_SOURCE_DIR}/")
add_library(reaxis_fuzzed_parsers OBJECT ${when_asked} ${parser_sources})
target_include_directories(reaxis_fuzzed_parsers PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(reaxis_fuzzed_parsers PRIVATE nlohmann_json::nlohmann_json)
target_compile_options(reaxis_fuzzed_parsers PUBLIC -fsanitize=fuzzer-no-link)

foreach(name cache_entry npy request safetensors schedule)
  add_executable(fuzz_${name} ${when_asked} ${name}.cpp)
  add_dependencies(fuzzers fuzz_${name})
  target_link_libraries(fuzz_${name} PRIVATE reaxis_fuzzed_parsers reaxis_format)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  set_target_properties(fuzz_${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
  # Seeds that are given as files are only read, where a folder would be added to.
  file(GLOB seeds CONFIGURE_DEPENDS seeds/${name}/*)
  list(JOIN seeds "," seeds)
  set(command fuzz_${name} -seed=1 -verbosity=0 "-seed_inputs=${seeds}")
  if(NOT when_asked)
    add_test(NAME fuzz_${name} COMMAND ${command} -runs=20000)
  endif()
  add_test(NAME fuzz_${name}_long COMMAND ${command} -runs=500000)
  set_tests_properties(fuzz_${name}_long PROPERTIES LABELS release)
endforeach()
