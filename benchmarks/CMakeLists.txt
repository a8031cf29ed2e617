foreach(program runtime_decode runtime_growth runtime_learning runtime_overhead)
  add_executable(${program} EXCLUDE_FROM_ALL ${program}.cpp)
  target_link_libraries(${program} PRIVATE reaxis reaxis_measure)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
endforeach()
add_custom_target(runtime_benchmarks DEPENDS runtime_decode runtime_growth runtime_learning runtime_overhead)

if(REAXIS_BUILD_COMPILER)
  add_executable(workbench EXCLUDE_FROM_ALL workbench.cpp)
  target_link_libraries(workbench PRIVATE reaxis_compiler reaxis_measure reaxis_os reaxis_workbench)
  add_executable(fit_machine EXCLUDE_FROM_ALL fit/cases.cpp fit/choose.cpp fit/main.cpp fit/survey.cpp)
  target_link_libraries(fit_machine PRIVATE reaxis_compiler reaxis_measure reaxis_os)
  set_target_properties(workbench fit_machine PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
endif()

# The Python environment may have a newer oneDNN than the system, and may get one at any time.
# Debian's CMake package for it insists on OpenCL, which its CPU engine does not need.
get_filename_component(python_bin "${Python_EXECUTABLE}" DIRECTORY)
find_library(onednn_library dnnl HINTS "${python_bin}/../lib" NO_CACHE)
find_path(onednn_headers oneapi/dnnl/dnnl.hpp HINTS "${python_bin}/../include" NO_CACHE)
if(onednn_library AND onednn_headers)
  # Only these headers: the environment has its own copies of many that the system has too.
  set(include_dir "${CMAKE_CURRENT_BINARY_DIR}/onednn")
  file(MAKE_DIRECTORY "${include_dir}")
  file(CREATE_LINK "${onednn_headers}/oneapi" "${include_dir}/oneapi" SYMBOLIC)
  add_library(reaxis_onednn INTERFACE)
  target_include_directories(reaxis_onednn SYSTEM INTERFACE "${include_dir}")
  # The path is in the definition so that another oneDNN recompiles its users.
  target_compile_definitions(reaxis_onednn INTERFACE "REAXIS_HAS_ONEDNN=\"${onednn_library}\"")
  target_link_libraries(reaxis_onednn INTERFACE "${onednn_library}")

  target_link_libraries(runtime_overhead PRIVATE reaxis_onednn)
  if(REAXIS_BUILD_PYTHON)
    add_subdirectory(peers)
  endif()
endif()
