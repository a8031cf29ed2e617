add_library(reaxis_planner STATIC
  blocking.cpp
  machines.cpp
  model_planner.cpp
  portfolio.cpp
  recipe.cpp
  regime.cpp
  strategies.cpp
  styles.cpp
  thin_tiles.cpp
  tile_cost.cpp
)
target_link_libraries(reaxis_planner PUBLIC reaxis_shuffle)

add_library(reaxis_gpu_planner STATIC gpu/banks.cpp gpu/boxes.cpp gpu/planner.cpp)
target_link_libraries(reaxis_gpu_planner PUBLIC reaxis_core)
target_link_libraries(reaxis_planner PUBLIC reaxis_gpu_planner)
