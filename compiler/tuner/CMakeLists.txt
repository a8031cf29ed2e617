target_sources(reaxis_compiler PRIVATE trial.cpp tuner.cpp)
target_link_libraries(reaxis_compiler PRIVATE reaxis_os Threads::Threads)
