add_library(reaxis_learning STATIC learner.cpp race.cpp)
target_link_libraries(reaxis_learning PUBLIC reaxis_core)
