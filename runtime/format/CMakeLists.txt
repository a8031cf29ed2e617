# The compiler's build is named by a hash of its sources. The runtime needs the name but not the
# compiler, so one built without LLVM still accepts a cache warmed by the same sources.
set(hashed_sources)
foreach(folder compiler dialects runtime/core runtime/format runtime/generic runtime/os)
  foreach(extension h cpp td)
    file(GLOB_RECURSE found CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${folder}/*.${extension}")
    list(APPEND hashed_sources ${found})
  endforeach()
endforeach()
add_custom_command(OUTPUT build_id.cpp
  COMMAND "${CMAKE_COMMAND}" "-DSOURCES=${hashed_sources}" -DOUTPUT=build_id.cpp
          -P "${CMAKE_CURRENT_SOURCE_DIR}/build_id.cmake"
  DEPENDS build_id.cmake ${hashed_sources}
  COMMENT "Hashing the compiler's sources"
  VERBATIM)

add_library(reaxis_format STATIC
  "${CMAKE_CURRENT_BINARY_DIR}/build_id.cpp"
  cache_entry.cpp
  hash.cpp
  protocol.cpp
  record.cpp
)
target_include_directories(reaxis_format SYSTEM PRIVATE "${REAXIS_XXHASH_INCLUDE_DIR}")
target_link_libraries(reaxis_format PUBLIC reaxis_os)
# The id changes with every edit, and the fuzzers link copies of single files.
set_target_properties(reaxis_format PROPERTIES UNITY_BUILD OFF)
