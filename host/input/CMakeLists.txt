target_sources(headcount_objects PRIVATE file_source.c memory_source.c)
add_subdirectory(csv)
add_subdirectory(parquet)
