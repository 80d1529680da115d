hc_add_suite(sketch_states test_states.c)
