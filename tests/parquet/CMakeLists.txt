pkg_check_modules(compressors REQUIRED IMPORTED_TARGET libbrotlienc libdeflate liblz4 libzstd)

add_library(parquet_samples OBJECT building.c samples.c)
target_link_libraries(parquet_samples PUBLIC check_main headcount_static PkgConfig::compressors snappy)

foreach(suite files damage)
    hc_add_suite(parquet_${suite} test_${suite}.c)
    target_link_libraries(test_parquet_${suite} PRIVATE parquet_samples)
endforeach()

hc_add_suite(parquet_routines test_routines.c)
target_link_libraries(test_parquet_routines PRIVATE snappy)
