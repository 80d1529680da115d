hc_add_suite(remote test_addresses.c)
