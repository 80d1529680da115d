
add_subdirectory(cpu)
