add_subdirectory(reaxis)
add_subdirectory(reaxis-opt)
add_subdirectory(workbench)
