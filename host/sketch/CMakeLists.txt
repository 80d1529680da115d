
add_subdirectory(interchange)
