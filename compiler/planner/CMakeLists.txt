add_library(reaxis_planner STATIC blocking.cpp model_planner.cpp recipe.cpp strategies.cpp tile_cost.cpp)
target_link_libraries(reaxis_planner PUBLIC reaxis_shuffle)
