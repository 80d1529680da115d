target_sources(headcount_objects PRIVATE
    borders.c faults.c first_row.c header.c header_or_data.c quoting.c reader.c
    rows/grammar.c rows/index.c rows/non_rows.c rows/repeated_header.c rows/scan.c rows/scanner.c rows/sieve.c rows/staging.c)
add_subdirectory(../text text)
add_subdirectory(../json json)
