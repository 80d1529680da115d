target_sources(headcount_objects PRIVATE file_source.c listing.c memory_source.c partitions.c reader.c table_folder.c)
add_subdirectory(csv)
add_subdirectory(parquet)
add_subdirectory(remote)
