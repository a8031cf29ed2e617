# Builds inside Reaxis, or on its own against an installed one.
if(NOT TARGET Reaxis::reaxis)
  cmake_minimum_required(VERSION 3.25)
  project(ReaxisOnnxRuntime LANGUAGES CXX)
  find_package(Reaxis REQUIRED)
endif()

# Only the headers: the engine hands its functions to the library that it loads.
find_path(REAXIS_ONNXRUNTIME_INCLUDE_DIR onnxruntime_c_api.h HINTS "${ONNXRUNTIME_ROOT}/include"
  PATH_SUFFIXES onnxruntime onnxruntime/core/session REQUIRED)

add_library(reaxis_onnxruntime MODULE chain.cpp custom_op.cpp operators.cpp)
target_compile_features(reaxis_onnxruntime PRIVATE cxx_std_20)
target_include_directories(reaxis_onnxruntime SYSTEM PRIVATE "${REAXIS_ONNXRUNTIME_INCLUDE_DIR}")
target_link_libraries(reaxis_onnxruntime PRIVATE Reaxis::reaxis)
target_link_options(reaxis_onnxruntime PRIVATE "LINKER:-z,nodelete")
set_target_properties(reaxis_onnxruntime PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
