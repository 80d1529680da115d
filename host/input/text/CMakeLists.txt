target_sources(headcount_objects PRIVATE
    body.c chunks.c footer.c foreign.c lines.c reader.c staging.c top.c walk.c words.c
    streams/encoding_stream.c streams/gzip_stream.c streams/members_stream.c streams/stream.c streams/zstd_stream.c)
hc_use_packages(libisal libzstd)
