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

# Loading their shared libraries is a quarter of the start. These archives come first, so the linker finds no use
# for those.
option(HC_STATIC_CODECS "Link the decompressors into the command, which then starts sooner" ON)
if(HC_STATIC_CODECS AND NOT SKBUILD)
    target_link_libraries(headcount PRIVATE headcount_static)
    target_link_options(headcount PRIVATE LINKER:--as-needed)
    foreach(name xxhash zstd deflate lz4 brotlidec brotlicommon utf8proc)
        find_library(HC_${name}_ARCHIVE lib${name}.a)
        if(HC_${name}_ARCHIVE)
            target_link_libraries(headcount PRIVATE ${HC_${name}_ARCHIVE})
        endif()
    endforeach()
endif()
