target_sources(reaxis_compiler PRIVATE cpu_check.cpp entry_point.cpp export.cpp header.cpp)
