# docs/dialect.md is made from the .td files. A test fails when it is out of date.

set(folder "${REAXIS_GENERATED_DIR}/reference")
set(parts "${CMAKE_CURRENT_SOURCE_DIR}/ops.md")
function(add_parts generator)
  foreach(source IN LISTS ARGN)
    string(MAKE_C_IDENTIFIER "${source}" name)
    reaxis_run_tablegen("${PROJECT_SOURCE_DIR}/${source}" "${folder}/${name}.md" ${generator})
    list(APPEND parts "${folder}/${name}.md")
  endforeach()
  set(parts "${parts}" PARENT_SCOPE)
endfunction()

add_parts(-gen-op-doc dialects/IR/TensorOps.td dialects/IR/BufferOps.td)
list(APPEND parts "${CMAKE_CURRENT_SOURCE_DIR}/passes.md")
add_parts(-gen-pass-doc dialects/Tensor/Passes.td compiler/plugin/Passes.td dialects/Buffer/Passes.td
          dialects/Gpu/Passes.td)

add_custom_command(OUTPUT "${folder}/dialect.md"
  COMMAND "${CMAKE_COMMAND}" -E cat ${parts} > "${folder}/dialect.md" DEPENDS ${parts} VERBATIM)
add_custom_target(reaxis_dialect_reference ALL DEPENDS "${folder}/dialect.md")
add_custom_target(update-dialect-reference
  COMMAND "${CMAKE_COMMAND}" -E copy "${folder}/dialect.md" "${PROJECT_SOURCE_DIR}/docs" VERBATIM)
add_dependencies(update-dialect-reference reaxis_dialect_reference)
