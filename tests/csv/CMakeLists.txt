hc_add_suite(csv_grammar test_grammar.c reading.c)
hc_add_suite(csv_chunks THREADED test_chunks.c reading.c)
hc_add_suite(csv_streams THREADED test_streams.c reading.c)
hc_add_suite(csv_sieve test_sieve.c)
