add_subdirectory(reaxis-opt)
