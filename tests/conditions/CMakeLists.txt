hc_add_suite(conditions_types test_types.c)
hc_add_suite(conditions_rows THREADED test_rows.c indexed_file.c)
hc_add_suite(conditions_patterns test_patterns.c)
