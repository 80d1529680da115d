target_sources(headcount_objects PRIVATE profile.c)
