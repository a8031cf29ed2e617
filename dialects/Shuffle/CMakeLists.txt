# No MLIR here: the planner prices tiles with the same networks that the dialect emits.
add_library(reaxis_shuffle STATIC
  ByLanes.cpp
  InLane.cpp
  Isa.cpp
  Merging.cpp
  Network.cpp
  NetworkCost.cpp
  Routes.cpp
  Whole.cpp
)
target_link_libraries(reaxis_shuffle PUBLIC reaxis_core)
