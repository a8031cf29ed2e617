add_library(reaxis_core STATIC
  error.cpp
)
target_include_directories(reaxis_core PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>")
