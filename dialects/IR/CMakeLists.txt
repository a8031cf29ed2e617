reaxis_tablegen(Dialect.td DIALECT)
reaxis_tablegen(BufferOps.td OPS)

target_sources(reaxis_dialect_objects PRIVATE
  BufferOps.cpp
  Dialect.cpp
)
