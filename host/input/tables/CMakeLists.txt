target_sources(headcount_objects PRIVATE copies.c delete_files.c deletion_vector.c leaf.c literal.c living_values.c logged_path.c projection.c schema.c
                                         snapshot.c spark_output.c table_reader.c)
target_sources(headcount_objects PRIVATE delta/actions.c delta/add_file.c delta/delta.c delta/live_files.c
                                         delta/segment.c)
target_sources(headcount_objects PRIVATE iceberg/avro_file.c iceberg/delete_index.c iceberg/file_facts.c iceberg/iceberg.c
                                         iceberg/inflate.c iceberg/manifests.c iceberg/metadata.c)
hc_open_at_run_time(avro)
hc_open_at_run_time(roaring)
