add_executable(headcount
    chart.c
    count.c
    csv.c
    devices.c
    export.c
    flags.c
    import.c
    inspect.c
    json.c
    main.c
    merge.c
    output.c
    overlap.c
    progress.c
    report.c
    results.c
)
target_link_libraries(headcount PRIVATE headcount_static)
set_target_properties(headcount PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
