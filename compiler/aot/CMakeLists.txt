target_sources(reaxis_compiler PRIVATE cpu_check.cpp entry_point.cpp export.cpp gpu_source.cpp header.cpp)
