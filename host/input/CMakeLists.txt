target_sources(headcount_objects PRIVATE file_source.c glob.c listed_file.c memory_source.c partitions.c search.c)

add_subdirectory(archive)
add_subdirectory(arrow)
add_subdirectory(csv)
add_subdirectory(listing)
add_subdirectory(parquet)
add_subdirectory(remote)
add_subdirectory(tables)
