reaxis_tablegen(Dialect.td DIALECT)

target_sources(reaxis_dialect_objects PRIVATE
  Dialect.cpp
)
