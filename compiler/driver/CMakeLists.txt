target_sources(reaxis_compiler PRIVATE compiler.cpp replay.cpp tensor_text.cpp)
