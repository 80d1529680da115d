target_sources(headcount_objects PRIVATE epoch.c fixed_layout.c reading.c time_advice.c time_format.c time_text.c times.c zone.c)
