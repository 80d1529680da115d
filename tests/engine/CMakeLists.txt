hc_add_suite(engine_times test_times.c)
hc_add_suite(engine_interface THREADED test_interface.c counting.c)
hc_add_suite(engine_algebra test_algebra.c counting.c)
hc_add_suite(engine_sketch_file test_sketch_file.c counting.c)
