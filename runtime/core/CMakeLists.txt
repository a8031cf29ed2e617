add_library(reaxis_core STATIC
  characters.cpp
  element_type.cpp
  epilogue.cpp
  error.cpp
  footprint.cpp
  fusion.cpp
  kernel.cpp
  layout.cpp
  lines.cpp
  lower_epilogue.cpp
  normalise.cpp
  overlap.cpp
  problem.cpp
  problem_text.cpp
  rearrange.cpp
  request.cpp
  request_text.cpp
  reverse.cpp
  scanner.cpp
  schedule.cpp
  schedule_text.cpp
  size.cpp
  stage_schedules.cpp
  target.cpp
  waiting_scales.cpp
)
target_include_directories(reaxis_core PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>")
