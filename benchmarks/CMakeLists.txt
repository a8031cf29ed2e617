
foreach(program runtime_decode runtime_growth runtime_overhead)
  add_executable(${program} EXCLUDE_FROM_ALL ${program}.cpp)
  target_link_libraries(${program} PRIVATE reaxis reaxis_measure)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
endforeach()
add_custom_target(runtime_benchmarks DEPENDS runtime_decode runtime_growth runtime_overhead)

# Debian's CMake package for oneDNN insists on OpenCL, which its CPU engine does not need.
find_library(REAXIS_ONEDNN_LIBRARY dnnl)
find_path(REAXIS_ONEDNN_INCLUDE_DIR oneapi/dnnl/dnnl.hpp)
if(REAXIS_ONEDNN_LIBRARY AND REAXIS_ONEDNN_INCLUDE_DIR)
  target_compile_definitions(runtime_overhead PRIVATE REAXIS_HAS_ONEDNN)
  target_include_directories(runtime_overhead SYSTEM PRIVATE "${REAXIS_ONEDNN_INCLUDE_DIR}")
  target_link_libraries(runtime_overhead PRIVATE "${REAXIS_ONEDNN_LIBRARY}")
endif()
