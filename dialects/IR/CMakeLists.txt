reaxis_tablegen(Dialect.td DIALECT)
reaxis_tablegen(StepInterface.td INTERFACES)
reaxis_tablegen(TensorOps.td OPS)
reaxis_tablegen(BufferOps.td OPS)

target_sources(reaxis_dialect_objects PRIVATE
  BufferOps.cpp
  Chain.cpp
  Dialect.cpp
  Resizing.cpp
  Steps.cpp
  TensorAlgebra.cpp
  TensorOps.cpp
)
