hc_add_suite(identity identity_test.c)
hc_add_suite(id_batches batches_test.c)
