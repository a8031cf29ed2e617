add_subdirectory(reaxis)
add_subdirectory(reaxis-opt)
