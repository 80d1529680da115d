target_sources(headcount_objects PRIVATE
    column.c lookup.c offload.c reader.c returned_page.c row_cursor.c row_scan.c used_entries.c value_pages.c value_scan.c
    encodings/alp.c encodings/bit_packing.c encodings/byte_arrays.c encodings/codec.c encodings/decoder.c
    encodings/delta.c encodings/levels.c encodings/runs.c encodings/snappy.c encodings/snappy/avx2.c encodings/snappy/vbmi.c
    metadata/arrow_schema.c metadata/footer.c metadata/node.c metadata/page_index.c metadata/schema.c
    metadata/statistics.c metadata/file.c metadata/page_finder.c metadata/thrift.c metadata/variant.c)
hc_use_packages(libzstd libdeflate liblz4 libbrotlidec)
