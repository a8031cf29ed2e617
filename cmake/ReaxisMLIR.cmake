# TableGen, and the two ways in which the project links MLIR: the shared libMLIR, for whatever meets
# other MLIR tools, and the static archives, which load ten times faster.

set(REAXIS_GENERATED_DIR "${PROJECT_BINARY_DIR}/generated")

# Every header that TableGen makes.
add_custom_target(reaxis_generated_headers)

# MLIR's and LLVM's headers and our generated ones, as system headers and with nothing to link.
add_library(reaxis_mlir_headers INTERFACE)
target_include_directories(reaxis_mlir_headers SYSTEM INTERFACE
  ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS} "${REAXIS_GENERATED_DIR}")
add_dependencies(reaxis_mlir_headers reaxis_generated_headers)

# reaxis_run_tablegen(<file.td> <output> <flags>...)
function(reaxis_run_tablegen source output)
  cmake_path(ABSOLUTE_PATH source)
  cmake_path(GET output PARENT_PATH folder)
  file(MAKE_DIRECTORY "${folder}")
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND "-I" OUTPUT_VARIABLE include_flags)
  add_custom_command(OUTPUT "${output}"
    COMMAND mlir-tblgen ${ARGN} "${source}" "-I${PROJECT_SOURCE_DIR}" ${include_flags}
            --write-if-changed -o "${output}" -d "${output}.d"
    DEPENDS "${source}" DEPFILE "${output}.d" VERBATIM)
endfunction()

# reaxis_tablegen(<Name.td> DIALECT|OPS|INTERFACES|PASSES <group>)
#
# Makes <Name>.h.inc and, except for passes, <Name>.cpp.inc, which are included by the same path
# from the repository root as the .td file. A group `Buffer` gives registerBufferPasses().
function(reaxis_tablegen source kind)
  cmake_path(ABSOLUTE_PATH source)
  cmake_path(RELATIVE_PATH source BASE_DIRECTORY "${PROJECT_SOURCE_DIR}" OUTPUT_VARIABLE stem)
  cmake_path(REMOVE_EXTENSION stem)
  set(outputs "${REAXIS_GENERATED_DIR}/${stem}.h.inc")
  if(kind STREQUAL "PASSES")
    reaxis_run_tablegen("${source}" "${outputs}" -gen-pass-decls "-name=${ARGV2}")
  else()
    set(generator_DIALECT dialect)
    set(generator_OPS op)
    set(generator_INTERFACES op-interface)
    set(definitions "${REAXIS_GENERATED_DIR}/${stem}.cpp.inc")
    set(flags -dialect=reaxis)
    reaxis_run_tablegen("${source}" "${outputs}" -gen-${generator_${kind}}-decls ${flags})
    reaxis_run_tablegen("${source}" "${definitions}" -gen-${generator_${kind}}-defs ${flags})
    list(APPEND outputs "${definitions}")
  endif()
  string(MAKE_C_IDENTIFIER "reaxis_${stem}" target)
  add_custom_target(${target} DEPENDS ${outputs})
  add_dependencies(reaxis_generated_headers ${target})
endfunction()

# reaxis_link_static_mlir(<target>)
#
# Offers the linker every archive of MLIR and LLVM, of which it takes the members in use. They are
# named as files because their CMake targets would bring in the shared libLLVM.
function(reaxis_link_static_mlir target)
  foreach(library IN LISTS MLIR_EXPORTED_TARGETS LLVM_AVAILABLE_LIBS)
    if(TARGET ${library} AND NOT library MATCHES "Test|CAPI|Polly")
      get_target_property(type ${library} TYPE)
      if(type STREQUAL "STATIC_LIBRARY")
        get_target_property(archive ${library} LOCATION)
        list(APPEND archives "${archive}")
      endif()
    endif()
  endforeach()
  list(JOIN archives "," archives)
  get_target_property(system_libraries LLVMSupport INTERFACE_LINK_LIBRARIES)
  list(FILTER system_libraries EXCLUDE REGEX "^LLVM")
  target_link_libraries(${target} PRIVATE
    reaxis_mlir_headers "$<LINK_GROUP:RESCAN,${archives}>" ${system_libraries})
  target_link_options(${target} PRIVATE LINKER:--gc-sections,--as-needed)

  include(CheckLinkerFlag)
  check_linker_flag(CXX LINKER:--icf=all REAXIS_LINKER_FOLDS_CODE)
  if(REAXIS_LINKER_FOLDS_CODE)
    target_link_options(${target} PRIVATE LINKER:--icf=all)
  endif()
endfunction()
