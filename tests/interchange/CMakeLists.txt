hc_add_suite(interchange_damage test_damage.c)
