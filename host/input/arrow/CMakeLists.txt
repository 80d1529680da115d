target_sources(headcount_objects PRIVATE column.c device.c gather.c lookup.c picks.c reader.c resident.c schema.c)
