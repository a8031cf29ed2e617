target_sources(reaxis_compiler PRIVATE compiler.cpp gpu.cpp replay.cpp tensor_text.cpp)
