# The reference links nothing of the product.
add_library(reaxis_test_support STATIC
  case.cpp
  guarded_buffer.cpp
  random.cpp
  reference.cpp
  scalar.cpp
  sample.cpp
)
target_include_directories(reaxis_test_support PUBLIC "${PROJECT_SOURCE_DIR}")

add_library(reaxis_test_stages STATIC run_stages.cpp)
target_link_libraries(reaxis_test_stages PUBLIC reaxis_test_support reaxis_core)
