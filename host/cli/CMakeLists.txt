# All but main.c, which the generator of the manual replaces.
add_library(headcount_commands OBJECT
    bench.c
    chart.c
    commands.c
    compare.c
    count.c
    csv.c
    devices.c
    export.c
    flags.c
    frequency.c
    import.c
    inspect.c
    json.c
    merge.c
    output.c
    overlap.c
    progress.c
    report.c
    results.c
)
target_link_libraries(headcount_commands PUBLIC headcount_static)

add_executable(headcount main.c)
target_link_libraries(headcount PRIVATE headcount_commands)
set_target_properties(headcount PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
