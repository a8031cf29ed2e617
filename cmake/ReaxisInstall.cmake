# Install rules, and what `find_package(Reaxis)` and pkg-config read. The prefix can be moved.

include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/Reaxis")
file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")

# reaxis_install(<target> [<component of the package> <name in it>])
function(reaxis_install target)
  # One search path serves the build tree and the prefix. CMake would otherwise make room for the
  # second with empty entries, which the loader takes for the working directory.
  set(search_path "$ORIGIN/${bin_to_lib}" "$ORIGIN/../lib" "$ORIGIN")
  if(target STREQUAL "reaxis_halide")
    list(APPEND search_path "$<TARGET_FILE_DIR:Reaxis::Halide>")
  endif()
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH ${search_path})
  # The link path is for libMLIR and any other library outside the system's folders.
  set_target_properties(${target} PROPERTIES
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
  if(ARGC EQUAL 1)
    install(TARGETS ${target} LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}")
  else()
    set_property(TARGET ${target} PROPERTY EXPORT_NAME ${ARGV2})
    install(TARGETS ${target} EXPORT ${ARGV1})
  endif()
endfunction()

set(components runtime)
install(TARGETS reaxis EXPORT runtime)
install(DIRECTORY runtime/include/ TYPE INCLUDE)
install(FILES LICENSE NOTICE DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/reaxis")

if(REAXIS_BUILD_COMPILER)
  list(APPEND components compiler dialect)
  set_target_properties(reaxis_compiler reaxis_dialect PROPERTIES SOVERSION ${REAXIS_CXX_ABI})
  reaxis_install(reaxis_cli runtime cli)
  reaxis_install(reaxis_core compiler core)
  reaxis_install(reaxis_compiler compiler compiler)
  reaxis_install(reaxis_dialect dialect dialect)
  foreach(target reaxis-opt reaxis-worker reaxis_workbench reaxis_halide)
    if(TARGET ${target})
      reaxis_install(${target})
    endif()
  endforeach()

  # These include each other from the root of the repository, so they get a root of their own.
  set(include_root "${CMAKE_INSTALL_INCLUDEDIR}/reaxis-compiler")
  target_include_directories(reaxis_core INTERFACE "$<INSTALL_INTERFACE:${include_root}>")
  target_compile_features(reaxis_core INTERFACE cxx_std_20)
  install(DIRECTORY runtime/core DESTINATION "${include_root}/runtime" FILES_MATCHING PATTERN "*.h")
  install(DIRECTORY dialects/IR DESTINATION "${include_root}/dialects"
          FILES_MATCHING PATTERN "*.h" PATTERN "*.td")
  install(DIRECTORY "${REAXIS_GENERATED_DIR}/dialects" "${REAXIS_GENERATED_DIR}/compiler"
          DESTINATION "${include_root}" FILES_MATCHING PATTERN "*.h.inc")
  foreach(header
      compiler/aot/export.h compiler/backends/step_timer.h compiler/tuner/tuner.h
      compiler/driver/compiler.h compiler/driver/explain.h
      compiler/plugin/Passes.h compiler/driver/replay.h
      dialects/Buffer/Passes.h dialects/Gpu/Passes.h dialects/Registration.h dialects/Tensor/Passes.h)
    cmake_path(GET header PARENT_PATH folder)
    install(FILES ${header} DESTINATION "${include_root}/${folder}")
  endforeach()
endif()

foreach(component IN LISTS components)
  install(EXPORT ${component} NAMESPACE Reaxis:: FILE Reaxis-${component}.cmake
          DESTINATION "${package_dir}")
endforeach()
configure_file(cmake/ReaxisConfig.cmake.in ReaxisConfig.cmake @ONLY)
write_basic_package_version_file(ReaxisConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/ReaxisAot.cmake "${PROJECT_BINARY_DIR}/ReaxisConfig.cmake"
              "${PROJECT_BINARY_DIR}/ReaxisConfigVersion.cmake" DESTINATION "${package_dir}")

file(RELATIVE_PATH pkgconfig_to_prefix "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig"
     "${CMAKE_INSTALL_PREFIX}")
string(REGEX REPLACE "/$" "" pkgconfig_to_prefix "${pkgconfig_to_prefix}")
file(RELATIVE_PATH prefix_to_lib "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_LIBDIR}")
file(RELATIVE_PATH prefix_to_include "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/reaxis.pc.in reaxis.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/reaxis.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
