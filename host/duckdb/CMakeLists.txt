# The DuckDB extension. Only scripts/duckdb-extension asks for it, after it has fetched DuckDB's headers.
set(headers ${PROJECT_SOURCE_DIR}/.venv/duckdb-headers)

add_library(headcount_duckdb MODULE EXCLUDE_FROM_ALL blobs.c counting.c extension.c group_state.c ids.c read.c)
target_include_directories(headcount_duckdb SYSTEM PRIVATE ${headers})
target_link_libraries(headcount_duckdb PRIVATE headcount_static)
target_link_options(headcount_duckdb PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed LINKER:-z,defs)
set_target_properties(headcount_duckdb PROPERTIES
    PREFIX "" OUTPUT_NAME headcount SUFFIX .duckdb_extension LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# The oldest version of the interface that has all that is needed. Every later DuckDB serves it.
target_compile_definitions(headcount_duckdb PRIVATE DUCKDB_EXTENSION_NAME=headcount
    DUCKDB_EXTENSION_API_VERSION_MAJOR=1 DUCKDB_EXTENSION_API_VERSION_MINOR=5 DUCKDB_EXTENSION_API_VERSION_PATCH=6)
string(REGEX REPLACE "x86_64" amd64 processor ${CMAKE_SYSTEM_PROCESSOR})
string(REGEX REPLACE "aarch64" arm64 processor ${processor})
add_custom_command(TARGET headcount_duckdb POST_BUILD VERBATIM
    COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/append_footer.sh $<TARGET_FILE:headcount_duckdb>
            linux_${processor} v1.5.6 v${PROJECT_VERSION})
