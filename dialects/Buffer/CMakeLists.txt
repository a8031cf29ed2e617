reaxis_tablegen(Passes.td PASSES Buffer)

target_sources(reaxis_dialect_objects PRIVATE
  Addressing.cpp
  Arithmetic.cpp
  Choice.cpp
  Emitter.cpp
  Gathering.cpp
  Operands.cpp
  Prefetch.cpp
  RowFunctions.cpp
  Seams.cpp
  Shares.cpp
  Staging.cpp
  Sums.cpp
  Tabulation.cpp
  Tile.cpp
  ToLLVM.cpp
  Vectorise.cpp
  Walker.cpp
)
target_link_libraries(reaxis_dialect_objects PUBLIC reaxis_shuffle)
