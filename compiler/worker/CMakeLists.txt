add_executable(reaxis-worker main.cpp serve.cpp)
target_link_libraries(reaxis-worker PRIVATE reaxis_compiler reaxis_format Threads::Threads)

# The library refuses a worker of another build, so the two are always built together.
add_dependencies(reaxis reaxis-worker)
