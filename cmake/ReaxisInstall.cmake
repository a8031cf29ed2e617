# Install rules, and the package that `find_package(Reaxis)` reads.

include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/Reaxis")
file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")

# reaxis_install(<target> [<component of the package> <name in it>])
function(reaxis_install target)
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN" "$ORIGIN/${bin_to_lib}")
  # For libMLIR and any other library outside the system's search path.
  set_property(TARGET ${target} PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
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

if(REAXIS_BUILD_COMPILER)
  list(APPEND components compiler dialect)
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
      compiler/aot/export.h compiler/compiler.h compiler/diagram.h compiler/explain.h
      compiler/plugin/Passes.h compiler/replay.h
      dialects/Buffer/Passes.h dialects/Registration.h dialects/Tensor/Passes.h)
    cmake_path(GET header PARENT_PATH folder)
    install(FILES ${header} DESTINATION "${include_root}/${folder}")
  endforeach()
endif()

foreach(component IN LISTS components)
  install(EXPORT ${component} NAMESPACE Reaxis:: FILE Reaxis-${component}.cmake
          DESTINATION "${package_dir}")
endforeach()
configure_file(cmake/ReaxisConfig.cmake.in ReaxisConfig.cmake @ONLY)
write_basic_package_version_file(ReaxisConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/ReaxisAot.cmake "${PROJECT_BINARY_DIR}/ReaxisConfig.cmake"
              "${PROJECT_BINARY_DIR}/ReaxisConfigVersion.cmake" DESTINATION "${package_dir}")
