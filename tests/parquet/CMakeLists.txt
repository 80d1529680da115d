pkg_check_modules(compressors REQUIRED IMPORTED_TARGET libbrotlienc libdeflate liblz4 libzstd)

add_library(parquet_samples OBJECT building.c samples.c)
target_link_libraries(parquet_samples PUBLIC check_main headcount_static PkgConfig::compressors snappy)

hc_add_suite(parquet_files test_files.c)
hc_add_suite(parquet_damage test_damage.c)
hc_add_suite(parquet_threads THREADED test_threads.c)
foreach(suite files damage threads)
    target_link_libraries(test_parquet_${suite} PRIVATE parquet_samples)
endforeach()

hc_add_suite(parquet_routines test_routines.c)
target_link_libraries(test_parquet_routines PRIVATE snappy)
