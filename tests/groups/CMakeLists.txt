hc_add_suite(groups THREADED test_groups.c)
