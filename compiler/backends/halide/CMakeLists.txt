target_sources(reaxis_compiler PRIVATE
  adopt.cpp backend.cpp entry.cpp listing.cpp planner.cpp tile_shape.cpp translate.cpp)
target_link_libraries(reaxis_compiler PRIVATE ${CMAKE_DL_LIBS})

include(ReaxisHalide)
if(NOT TARGET Reaxis::Halide)
  return()
endif()

# Halide and its LLVM are loaded with this module, and only then.
add_library(reaxis_halide MODULE
  module/arithmetic.cpp
  module/expression_text.cpp
  module/module.cpp
  module/zip.cpp
)
target_link_libraries(reaxis_halide PRIVATE Reaxis::Halide reaxis_os)
target_link_options(reaxis_halide PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/module/exports.map")
add_dependencies(reaxis_compiler reaxis_halide)
