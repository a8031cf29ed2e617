# The tests written in Python, which need the packages of tools/dev/requirements/test.txt.

set(test_python "${Python_EXECUTABLE}")
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=address")
  include(python/sanitized/Sanitized.cmake)
endif()

# reaxis_add_python_test(<name> <arguments>...), with the build's programs and package at hand.
function(reaxis_add_python_test name)
  add_test(NAME ${name} COMMAND "${test_python}" ${ARGN}
           WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  cmake_path(GET Python_EXECUTABLE PARENT_PATH python_folder)
  set(environment
    "PATH=path_list_prepend:${python_folder}"
    "PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin"
    "PYTHONPATH=path_list_prepend:${PROJECT_BINARY_DIR}/python"
    "CC=set:${CMAKE_C_COMPILER}"
    "CXX=set:${CMAKE_CXX_COMPILER}"
    "REAXIS_TEST_HALIDE=set:$<TARGET_EXISTS:reaxis_halide>"
    "REAXIS_CACHE_DIR=set:${PROJECT_BINARY_DIR}/tests/cache/${name}")
  set_tests_properties(${name} PROPERTIES ENVIRONMENT_MODIFICATION "${environment}")
endfunction()

function(reaxis_add_pytest name)
  reaxis_add_python_test(${name} -m pytest --quiet ${ARGN})
endfunction()

reaxis_add_pytest(python tests/python --ignore-glob "*/test_torch*.py")
set(torch_tests tests/python/test_torch.py tests/python/test_torch_cuts.py
                tests/python/test_torch_transforms.py)
reaxis_add_pytest(python_torch ${torch_tests} -k "not at_length")
reaxis_add_pytest(python_torch_models tests/python/test_torch_fuse.py
                  tests/python/test_torch_native.py tests/python/test_torch_sharded.py)
reaxis_add_pytest(python_torch_at_length ${torch_tests} -k at_length)
set_tests_properties(python_torch_at_length PROPERTIES LABELS release TIMEOUT 3600)
reaxis_add_pytest(cli tests/cli)

# The rest build programs of their own that have no sanitizer.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  return()
endif()

if(REAXIS_CUDA_CLANG)
  reaxis_add_pytest(cuda_python tests/cuda/python -o "pythonpath=tests/python tests/cli")
  set_tests_properties(cuda_python PROPERTIES ENVIRONMENT "REAXIS_TEST_BUILD=${PROJECT_BINARY_DIR}")
  reaxis_use_test_driver(cuda_python)
endif()

reaxis_add_pytest(onnxruntime tests/onnxruntime -o pythonpath=examples/onnxruntime)
if(REAXIS_BUILD_ONNXRUNTIME)
  set_tests_properties(onnxruntime PROPERTIES
    ENVIRONMENT "REAXIS_TEST_ONNXRUNTIME_LIBRARY=$<TARGET_FILE:reaxis_onnxruntime>")
else()
  set_tests_properties(onnxruntime PROPERTIES DISABLED ON)
endif()

reaxis_add_pytest(compatibility tests/project/test_compatibility.py)
reaxis_add_pytest(includes tests/project/test_includes.py)
reaxis_add_pytest(manual tests/project/test_manual.py)
reaxis_add_pytest(recipes tests/project/test_recipes.py)
reaxis_add_pytest(real_weights --capture=no tests/project/test_real_weights.py -o pythonpath=tests/cli)
set_tests_properties(real_weights PROPERTIES LABELS release)
reaxis_add_python_test(example_attention examples/python/attention.py)

set(this_build "REAXIS_TEST_BUILD=${PROJECT_BINARY_DIR}" "REAXIS_TEST_VERSION=${PROJECT_VERSION}"
               "REAXIS_TEST_LLVM=${MLIR_INSTALL_PREFIX}")
foreach(name prefix missing fetch_content wheel)
  reaxis_add_pytest(package_${name} --capture=no tests/install/test_${name}.py)
  set_tests_properties(package_${name} PROPERTIES
    LABELS release TIMEOUT 3600 ENVIRONMENT "${this_build}")
endforeach()
