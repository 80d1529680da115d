target_sources(headcount_objects PRIVATE
    echo.c faults.c grammar.c guess.c header.c index.c reader.c scan.c scanner.c seek.c sieve.c staging.c title.c)
add_subdirectory(../text text)
add_subdirectory(../json json)
