target_sources(headcount_objects PRIVATE
    aligned.c
    arrow.c
    csv.c
    formats.c
    json.c
    keys.c
    parquet.c
    printer.c
    result_file.c
)
