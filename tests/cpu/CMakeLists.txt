hc_add_suite(cpu_backend THREADED cpu_test.c)
