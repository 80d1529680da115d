target_sources(headcount_objects PRIVATE members.c search.c unpacker.c)
hc_open_at_run_time(archive)
