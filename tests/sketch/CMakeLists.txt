hc_add_suite(sketch_states test_states.c)
hc_add_suite(sketch_overlap test_overlap.c)
