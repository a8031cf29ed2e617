# Builds the runtime alone from SOURCE into BUILD, for AArch64 with the GCC at GCC and GXX, and runs
# two examples against it under QEMU.

function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

run("${CMAKE_COMMAND}" -S "${SOURCE}" -B "${BUILD}" -G Ninja -DCMAKE_BUILD_TYPE=Release
  -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64
  "-DCMAKE_C_COMPILER=${GCC}" "-DCMAKE_CXX_COMPILER=${GXX}"
  -DREAXIS_BUILD_COMPILER=OFF -DREAXIS_BUILD_TESTS=OFF)
run("${CMAKE_COMMAND}" --build "${BUILD}" --target reaxis)

execute_process(COMMAND "${GCC}" -print-file-name=libc.so.6 OUTPUT_VARIABLE libc)
cmake_path(SET system_root NORMALIZE "${libc}/../..")
foreach(example gradient engine)
  run("${GXX}" -std=c++20 "${SOURCE}/examples/${example}.cpp" "-I${SOURCE}/runtime/include"
    "-L${BUILD}/lib" -lreaxis "-Wl,-rpath,${BUILD}/lib" -o "${BUILD}/${example}")
  run("${QEMU}" -L "${system_root}" -E REAXIS_CACHE_DIR= "${BUILD}/${example}")
endforeach()
