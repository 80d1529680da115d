hc_add_suite(base_text test_text.c)
hc_add_suite(base_budget THREADED test_budget.c)
hc_add_suite(base_hex test_hex.c)
