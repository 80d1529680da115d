# All but main.c, which the generator of the manual replaces.
add_library(headcount_commands OBJECT
    commands/bench.c
    commands/compare.c
    commands/count.c
    commands/devices.c
    commands/export.c
    commands/forget.c
    commands/frequency.c
    commands/import.c
    commands/inspect.c
    commands/list.c
    commands/merge.c
    commands/overlap.c
    commands/report.c
    commands/retention.c
    destinations.c
    flags.c
    progress.c
    results.c
)
target_link_libraries(headcount_commands PUBLIC headcount_static)

add_executable(headcount main.c)
target_link_libraries(headcount PRIVATE headcount_commands)
set_target_properties(headcount PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
