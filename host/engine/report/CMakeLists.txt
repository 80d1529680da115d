target_sources(headcount_objects PRIVATE
    group_lists.c
    having.c
    level.c
    metrics.c
    overlap.c
    question.c
    report.c
    report_table.c
    retention.c
    roll_up.c
    rows.c
    sets.c
    timeline.c
    top.c
    window.c
)
