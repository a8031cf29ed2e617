# Pins what LIBRARY exports to the list in SYMBOLS, and checks what it needs and how large it is.

function(run output)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  set(${output} "${text}" PARENT_SCOPE)
endfunction()

run(table "${NM}" --dynamic --defined-only --format=just-symbols "${LIBRARY}")
string(REGEX MATCHALL "[^\n]+" exported "${table}")
# GNU ld also defines a symbol for the version itself.
list(FILTER exported EXCLUDE REGEX "^REAXIS_")
file(STRINGS "${SYMBOLS}" expected)
set(added ${exported})
set(lost ${expected})
list(REMOVE_ITEM added ${expected})
list(REMOVE_ITEM lost ${exported})
if(added OR lost)
  message(SEND_ERROR "The exported symbols have changed.\nAdded: ${added}\nLost: ${lost}")
endif()

run(dynamic "${READELF}" --dynamic "${LIBRARY}")
string(REGEX MATCHALL "Shared library: \\[[^]]+\\]" needed "${dynamic}")
list(FILTER needed EXCLUDE REGEX "\\[(lib(c|m|dl|pthread|gcc_s|stdc\\+\\+)\\.so|ld-linux)")
if(needed)
  message(SEND_ERROR "The runtime needs more than the system libraries: ${needed}")
endif()

run(ignored "${STRIP}" -o stripped.so "${LIBRARY}")
file(SIZE stripped.so bytes)
file(REMOVE stripped.so)
message(STATUS "The stripped runtime has ${bytes} bytes")
if(bytes GREATER_EQUAL 2097152)
  message(SEND_ERROR "That is 2 MiB or more")
endif()
