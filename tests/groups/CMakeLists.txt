hc_add_suite(groups THREADED test_groups.c)
hc_add_suite(key_table THREADED test_key_table.c)
hc_add_suite(partitions THREADED test_partitions.c $<TARGET_OBJECTS:engine_counting>)
