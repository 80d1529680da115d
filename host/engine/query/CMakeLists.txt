target_sources(headcount_objects PRIVATE
    call.c condition.c condition_parser.c group_filter.c keys.c options.c options/table.c options/types.c predicate.c warnings.c)
