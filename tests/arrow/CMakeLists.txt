hc_add_suite(arrow THREADED test_stream.c)
