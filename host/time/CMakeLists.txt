target_sources(headcount_objects PRIVATE buckets.c epoch.c fixed_layout.c reading.c time_advice.c time_format.c time_text.c zone.c)
