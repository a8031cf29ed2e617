add_subdirectory(core)
add_subdirectory(generic)
add_subdirectory(os)
