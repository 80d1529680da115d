target_sources(headcount_objects PRIVATE listing.c open.c)
