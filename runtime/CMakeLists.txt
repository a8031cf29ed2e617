# On a stack that is too small, a large frame must fault on the guard page and not step over it.
add_compile_options(-fstack-clash-protection)

add_subdirectory(core)
add_subdirectory(generic)
add_subdirectory(os)
add_subdirectory(format)
add_subdirectory(learning)
add_subdirectory(cuda)

add_library(reaxis SHARED
  api/boundary.cpp
  api/dlpack_api.cpp
  api/options.cpp
  api/plan_api.cpp
  api/process_api.cpp
  api/request_api.cpp
  cache/cache_folder.cpp
  cache/compile_queue.cpp
  cache/disk_cache.cpp
  cache/failure.cpp
  cache/kernel_slot.cpp
  cache/lessons.cpp
  cache/memory_cache.cpp
  cache/reach.cpp
  cuda/generic_kernel.cpp
  cuda/images.cpp
  cuda/launch.cpp
  cuda/tuner.cpp
  plan/execution.cpp
  plan/family.cpp
  plan/gpu_execution.cpp
  plan/gpu_stage.cpp
  plan/in_place.cpp
  plan/one_shot.cpp
  plan/plan.cpp
  plan/restate.cpp
  plan/routine.cpp
  plan/tensor.cpp
  process/report.cpp
  process/settings.cpp
  process/sync.cpp
  process/thread_pool.cpp
  process/threads.cpp
  worker/compiler_client.cpp
  worker/process_group.cpp
  worker/worker_process.cpp
)
add_library(Reaxis::reaxis ALIAS reaxis)
target_include_directories(reaxis PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_include_directories(reaxis SYSTEM PUBLIC "$<BUILD_INTERFACE:${REAXIS_DLPACK_INCLUDE_DIR}>")
target_link_libraries(reaxis PRIVATE
  reaxis_cuda_driver reaxis_cuda_ptx reaxis_format reaxis_generic reaxis_learning Threads::Threads ${CMAKE_DL_LIBS})
set_source_files_properties(api/boundary.cpp PROPERTIES
  COMPILE_DEFINITIONS REAXIS_VERSION="${PROJECT_VERSION}")
# Its threads and fork handlers outlive any dlclose, so the library stays loaded.
target_link_options(reaxis PRIVATE "LINKER:--gc-sections,-z,nodelete"
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map")
set_target_properties(reaxis PROPERTIES
  SOVERSION 1
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map")
