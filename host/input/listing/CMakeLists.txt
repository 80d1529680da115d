target_sources(headcount_objects PRIVATE disk.c listing.c open.c repeats.c table_files.c)
