target_sources(headcount_objects PRIVATE
    backends.c
    keys.c
    merge.c
    open_input.c
    options.c
    scan.c
    sketches.c
    table.c
    times.c
    warnings.c
    where.c
)
