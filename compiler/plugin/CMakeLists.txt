reaxis_tablegen(Passes.td PASSES Compiler)

target_sources(reaxis_dialect PRIVATE Baseline.cpp Pipelines.cpp Plan.cpp Plugin.cpp Workarounds.cpp)
target_link_libraries(reaxis_dialect PRIVATE reaxis_os reaxis_planner)
