# reaxis_add_test(<name> SOURCES <files> LIBRARIES <targets>): one GoogleTest program, one CTest test.
function(reaxis_add_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE ${ARG_LIBRARIES} GTest::gmock GTest::gtest_main)
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}")
  # Test bodies compile several times faster unoptimised.
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "REAXIS_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache/${name}")
endfunction()

add_subdirectory(support)
add_subdirectory(core)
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
