# The initial cache of `pip install`, which has no presets: LLVM 22's own compiler and linker, where
# they are installed. A -D option overrides them.

find_program(REAXIS_CLANG clang-22)
find_program(REAXIS_CLANGXX clang++-22)
find_program(REAXIS_LLD ld.lld-22)
if(REAXIS_CLANG AND REAXIS_CLANGXX)
  set(CMAKE_C_COMPILER "${REAXIS_CLANG}" CACHE FILEPATH "")
  set(CMAKE_CXX_COMPILER "${REAXIS_CLANGXX}" CACHE FILEPATH "")
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "")
  if(REAXIS_LLD)
    foreach(kind EXE MODULE SHARED)
      set(CMAKE_${kind}_LINKER_FLAGS "-fuse-ld=lld-22" CACHE STRING "")
    endforeach()
  endif()
endif()
