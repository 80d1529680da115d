target_sources(headcount_objects PRIVATE backends.c devices.c)
add_subdirectory(cpu)
add_subdirectory(device)
