target_sources(headcount_objects PRIVATE likelihood.c overlap.c parts.c unions.c)
