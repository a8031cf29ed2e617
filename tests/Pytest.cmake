# The tests written in Python, which need the packages of requirements/test.txt.

# reaxis_add_pytest(<name> <pytest arguments>...), with the build's programs and package at hand.
function(reaxis_add_pytest name)
  add_test(NAME ${name} COMMAND Python::Interpreter -m pytest --quiet ${ARGN}
           WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set(environment
    "PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin"
    "PYTHONPATH=path_list_prepend:${PROJECT_BINARY_DIR}/python")
  set_tests_properties(${name} PROPERTIES ENVIRONMENT_MODIFICATION "${environment}")
endfunction()

reaxis_add_pytest(cli tests/cli)
