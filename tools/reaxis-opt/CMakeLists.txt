add_executable(reaxis-opt main.cpp)
target_link_libraries(reaxis-opt PRIVATE reaxis_dialect)
