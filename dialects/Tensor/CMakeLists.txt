reaxis_tablegen(Passes.td PASSES Tensor)

target_sources(reaxis_dialect PRIVATE
  Adjoint.cpp
  Bufferise.cpp
  Fuse.cpp
  Import.cpp
  Results.cpp
  ToUpstream.cpp
)
