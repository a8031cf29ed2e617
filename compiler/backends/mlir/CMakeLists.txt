target_sources(reaxis_compiler PRIVATE gpu.cpp kernel_text.cpp lowering.cpp pipeline.cpp)
