reaxis_tablegen(Passes.td PASSES Tensor)

target_sources(reaxis_dialect PRIVATE
  Adjoint.cpp
  Bufferise.cpp
  Copies.cpp
  Fuse.cpp
  Import.cpp
  ImportCuts.cpp
  Results.cpp
  Scalars.cpp
  ToUpstream.cpp
)
