target_sources(headcount_objects PRIVATE choose_reader.c disk.c listing.c open.c repeats.c table_files.c tables.c)
