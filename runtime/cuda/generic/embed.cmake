# Writes OUTPUT, which defines the arrays of ptx.h from the files in FOLDER, or as empty if there
# is none.

set(text "#include \"runtime/cuda/generic/ptx.h\"\n")
foreach(name copy short_compute long_compute)
  set(ptx "")
  if(FOLDER)
    file(READ "${FOLDER}/${name}.ptx" ptx)
  endif()
  string(APPEND text "const char reaxis::cuda::generic::${name}_ptx[] = R\"ptx(${ptx})ptx\";\n")
endforeach()
file(WRITE "${OUTPUT}" "${text}")
