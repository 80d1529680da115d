target_sources(headcount_objects PRIVATE
    bigquery.c datasketches_hll.c foreign_sketch.c interchange.c postgres.c profile.c redis.c theta.c)
