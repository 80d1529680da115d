target_sources(headcount_objects PRIVATE
    levels/group_lists.c
    levels/level.c
    levels/metrics.c
    levels/question.c
    levels/roll_up.c
    levels/timeline.c
    report.c
    rows/having.c
    rows/report_table.c
    rows/rows.c
    rows/top.c
    rows/window.c
    sets/overlap.c
    sets/retention.c
    sets/sets.c
)
