# Programs and tests open the driver too.
add_library(reaxis_cuda_driver STATIC driver/device.cpp driver/driver.cpp driver/memory.cpp)
target_link_libraries(reaxis_cuda_driver PUBLIC reaxis_core ${CMAKE_DL_LIBS})

# Clang compiles the generic kernels, whatever compiles the rest. With no version of PTX it would
# take that of any toolkit that it finds.
find_program(REAXIS_CUDA_CLANG NAMES clang++-22 clang++-21 clang++-20 clang++-19
             DOC "The Clang that compiles the GPU's generic kernels")
set(folder "${CMAKE_CURRENT_BINARY_DIR}")
set(ptx_files "")
function(reaxis_add_ptx name source)
  set(output "${folder}/${name}.ptx")
  add_custom_command(OUTPUT "${output}"
    COMMAND "${REAXIS_CUDA_CLANG}" -x cuda --cuda-device-only --cuda-gpu-arch=sm_75
            --cuda-path=/nonexistent --cuda-feature=+ptx81 -nogpuinc -nogpulib -std=c++20 -O2
            -ffp-contract=off -fno-jump-tables -fno-verbose-asm -Wall -Wextra
            "-I${PROJECT_SOURCE_DIR}" ${ARGN} -S "${CMAKE_CURRENT_SOURCE_DIR}/generic/${source}"
            -o "${output}" -MD -MF "${output}.d"
    DEPENDS generic/${source} DEPFILE "${output}.d" VERBATIM)
  set(ptx_files ${ptx_files} "${output}" PARENT_SCOPE)
endfunction()

if(REAXIS_CUDA_CLANG)
  reaxis_add_ptx(copy copy.cu)
  reaxis_add_ptx(short_compute compute.cu -DREAXIS_WORDS=few_words)
  reaxis_add_ptx(long_compute compute.cu -DREAXIS_WORDS=many_words)
else()
  message(STATUS "There is no Clang 19 or later, so this build of Reaxis has no CUDA device")
  set(folder "")
endif()
add_custom_command(OUTPUT ptx.cpp
  COMMAND "${CMAKE_COMMAND}" "-DFOLDER=${folder}" -DOUTPUT=ptx.cpp
          -P "${CMAKE_CURRENT_SOURCE_DIR}/generic/embed.cmake"
  DEPENDS generic/embed.cmake ${ptx_files} VERBATIM)
add_library(reaxis_cuda_ptx STATIC "${CMAKE_CURRENT_BINARY_DIR}/ptx.cpp")
target_include_directories(reaxis_cuda_ptx PRIVATE "${PROJECT_SOURCE_DIR}")
