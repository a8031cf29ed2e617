# With <build>/python on PYTHONPATH, the package works from the build tree.
set(package_dir "${PROJECT_BINARY_DIR}/python/reaxis")
file(MAKE_DIRECTORY "${package_dir}")
file(GLOB package_files CONFIGURE_DEPENDS reaxis/*.py reaxis/*.pyi reaxis/py.typed)
foreach(source IN LISTS package_files)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK "${source}" "${package_dir}/${name}" SYMBOLIC)
endforeach()
# As pyproject.toml has it for an installed package.
file(WRITE "${PROJECT_BINARY_DIR}/python/reaxis.egg-info/PKG-INFO"
  "Metadata-Version: 2.1\nName: reaxis\nVersion: ${PROJECT_VERSION}\n")
file(WRITE "${PROJECT_BINARY_DIR}/python/reaxis.egg-info/entry_points.txt"
  "[torch_dynamo_backends]\nreaxis = reaxis._torch_backend:compile_graph\n")

nanobind_add_module(reaxis_python NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN reaxis
  src/array.cpp
  src/capsule.cpp
  src/compiling.cpp
  src/gil.cpp
  src/module.cpp
  src/one_shot.cpp
  src/operands.cpp
  src/operation.cpp
  src/plan.cpp
  src/torch_abi.cpp
  src/torch_kernels.cpp
  src/torch_support.cpp
)
set_target_properties(nanobind-static PROPERTIES UNITY_BUILD OFF)
target_include_directories(reaxis_python PRIVATE "${PROJECT_SOURCE_DIR}")
target_include_directories(reaxis_python SYSTEM PRIVATE "${REAXIS_DLPACK_INCLUDE_DIR}")
target_link_libraries(reaxis_python PRIVATE reaxis Python::NumPy Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(reaxis_python PROPERTIES
  OUTPUT_NAME _core
  LIBRARY_OUTPUT_DIRECTORY "${package_dir}"
  INSTALL_RPATH "$ORIGIN/lib")

# In a wheel the package is the prefix, so the runtime finds its worker as in any installation.
if(SKBUILD)
  set(carried reaxis)
  foreach(target reaxis_compiler reaxis_halide reaxis-worker reaxis_cli)
    if(TARGET ${target})
      list(APPEND carried ${target})
    endif()
  endforeach()
  set_property(TARGET ${carried} APPEND PROPERTY INSTALL_RPATH "$ORIGIN/../lib")
  if(TARGET reaxis_halide)
    # Halide's own wheel, which the extra `reaxis[halide]` installs beside this package.
    set_target_properties(reaxis_halide PROPERTIES
      INSTALL_RPATH "$ORIGIN/../../halide/lib64" INSTALL_RPATH_USE_LINK_PATH OFF)
  endif()
  add_custom_target(reaxis_wheel)
  add_dependencies(reaxis_wheel reaxis_python ${carried})
  install(TARGETS reaxis_python LIBRARY DESTINATION reaxis COMPONENT wheel)
  install(TARGETS ${carried}
    RUNTIME DESTINATION reaxis/bin COMPONENT wheel
    LIBRARY DESTINATION reaxis/lib COMPONENT wheel NAMELINK_SKIP)
endif()
