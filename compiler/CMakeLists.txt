# One shared library with MLIR and LLVM hidden inside it, so that it cannot clash with a host's.
add_library(reaxis_compiler SHARED)
add_library(Reaxis::compiler ALIAS reaxis_compiler)
target_link_libraries(reaxis_compiler PUBLIC reaxis_core PRIVATE reaxis_dialect_objects reaxis_planner)
reaxis_link_static_mlir(reaxis_compiler)
target_compile_options(reaxis_compiler PRIVATE -fvisibility-inlines-hidden)
target_link_options(reaxis_compiler PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_property(TARGET reaxis_compiler APPEND PROPERTY
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")

add_subdirectory(aot)
add_subdirectory(backends)
add_subdirectory(driver)
add_subdirectory(llvm)
add_subdirectory(planner)
add_subdirectory(plugin)
add_subdirectory(tuner)
add_subdirectory(worker)
