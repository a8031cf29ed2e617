# reaxis_add_kernels(<name> REQUEST <text> | FILE <case file> [TARGET <target>] [BACKEND <backend>])
#
# Makes the static library <name> from what `reaxis aot` exports. Whatever links it can include
# <name>.h. TARGET defaults to the machine that builds. When cross-compiling it must be given, and
# REAXIS_EXECUTABLE may name a `reaxis` that runs on the machine that builds. With a GPU's
# TARGET, the program must also link the driver.
function(reaxis_add_kernels name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "REQUEST;FILE;TARGET;BACKEND" "")
  if(ARG_UNPARSED_ARGUMENTS OR (ARG_REQUEST AND ARG_FILE) OR NOT (ARG_REQUEST OR ARG_FILE))
    message(FATAL_ERROR "reaxis_add_kernels(${name}): give either REQUEST, in quotes, or FILE")
  endif()
  if(CMAKE_CROSSCOMPILING AND NOT ARG_TARGET)
    message(FATAL_ERROR "reaxis_add_kernels(${name}): give TARGET when cross-compiling")
  endif()

  if(TARGET Reaxis::cli AND NOT REAXIS_EXECUTABLE AND NOT CMAKE_CROSSCOMPILING)
    set(program Reaxis::cli)
  else()
    find_program(REAXIS_EXECUTABLE reaxis REQUIRED)
    set(program "${REAXIS_EXECUTABLE}")
  endif()

  if(ARG_FILE)
    cmake_path(ABSOLUTE_PATH ARG_FILE)
  endif()
  set(options "")
  if(ARG_TARGET)
    list(APPEND options --target "${ARG_TARGET}")
  endif()
  if(ARG_BACKEND)
    list(APPEND options --backend "${ARG_BACKEND}")
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.aot")
  set(code "${folder}/${name}.o")
  if(ARG_TARGET MATCHES "^[sS][mM]")
    set(code "${folder}/${name}.c")
  endif()
  add_custom_command(OUTPUT "${code}" "${folder}/${name}.h"
    COMMAND ${program} aot "${ARG_REQUEST}${ARG_FILE}" --name ${name} -o "${folder}" ${options}
    DEPENDS ${program} ${ARG_FILE}
    COMMENT "Exporting the kernels ${name}" VERBATIM)
  add_library(${name} STATIC "${code}" "${folder}/${name}.h")
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
  target_include_directories(${name} INTERFACE "$<BUILD_INTERFACE:${folder}>")
endfunction()
