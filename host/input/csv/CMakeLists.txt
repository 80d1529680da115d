target_sources(headcount_objects PRIVATE
    body.c chunks.c echo.c encoding_stream.c faults.c foreign.c grammar.c guess.c gzip_stream.c header.c index.c members_stream.c
    offload.c scan.c scanner.c seek.c sieve.c staging.c stream.c text_reader.c title.c zstd_stream.c)
hc_use_packages(libisal libzstd)
