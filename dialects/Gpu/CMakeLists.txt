reaxis_tablegen(Passes.td PASSES Gpu)

target_sources(reaxis_dialect_objects PRIVATE Block.cpp Registers.cpp ToGpu.cpp ToNVVM.cpp)
