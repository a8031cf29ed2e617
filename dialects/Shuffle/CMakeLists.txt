# No MLIR here: the planner prices tiles with the same networks that the dialect emits.
add_library(reaxis_shuffle STATIC LaneSequence.cpp Network.cpp NetworkCost.cpp)
target_link_libraries(reaxis_shuffle PUBLIC reaxis_core)
