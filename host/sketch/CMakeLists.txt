target_sources(headcount_objects PRIVATE
    bytes.c kinds.c kmv.c morris.c multiset.c sketch.c walk.c
    exact/encoding.c exact/exact.c
    runs/compaction.c runs/merge.c runs/run.c
    overlap/samples.c
    sets/compact_set.c sets/hash_list.c sets/hash_set.c sets/text_set.c sets/uuid_set.c)
hc_use_packages(libxxhash)

add_subdirectory(interchange)
add_subdirectory(overlap)
add_subdirectory(registers)
