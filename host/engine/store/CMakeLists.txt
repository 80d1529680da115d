target_sources(headcount_objects PRIVATE
    file_lock.c
    frame.c
    groups.c
    ledger.c
    load.c
    merge.c
    mixed_keys.c
    recorded_flags.c
    save.c
    sketch_file_read.c
    sketch_file_write.c
    sum.c
    update/new_files.c
    update/update.c
)

add_subdirectory(parts)
