target_sources(headcount_objects PRIVATE
    folder.c
    forget.c
    forgotten.c
    index.c
    part.c
    plan.c
    run.c
    steps.c
)
