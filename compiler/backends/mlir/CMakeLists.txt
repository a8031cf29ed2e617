target_sources(reaxis_compiler PRIVATE kernel_text.cpp pipeline.cpp)
