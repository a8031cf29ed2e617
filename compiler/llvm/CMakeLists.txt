target_sources(reaxis_compiler PRIVATE codegen.cpp link.cpp module.cpp pin_shuffles.cpp shared_code.cpp)
