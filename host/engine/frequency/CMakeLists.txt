target_sources(headcount_objects PRIVATE
    exact_counts.c
    frequency.c
    morris.c
    morris_counts.c
    morris_store.c
    ranking.c
)
