target_sources(headcount_objects PRIVATE
    call.c condition.c condition_parser.c group_filter.c keys.c options.c options/table.c options/types.c
    predicate/compare.c predicate/constant.c predicate/hash_index.c predicate/pattern.c predicate/predicate.c
    readings.c warnings.c)
