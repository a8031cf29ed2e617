# What needs neither Halide nor LLVM, so that tests can link it too.
add_library(reaxis_halide_planner STATIC planner.cpp tile_shape.cpp translate.cpp)
target_link_libraries(reaxis_halide_planner PUBLIC reaxis_planner)

target_sources(reaxis_compiler PRIVATE adopt.cpp backend.cpp entry.cpp listing.cpp)
target_link_libraries(reaxis_compiler PRIVATE reaxis_halide_planner ${CMAKE_DL_LIBS})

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
