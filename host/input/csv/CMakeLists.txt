target_sources(headcount_objects PRIVATE
    echo.c faults.c first_row.c grammar.c guess.c header.c index.c non_rows.c quoting.c
    reader.c scan.c scanner.c seek.c sieve.c staging.c)
add_subdirectory(../text text)
add_subdirectory(../json json)
