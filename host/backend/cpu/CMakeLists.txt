target_sources(headcount_objects PRIVATE cpu.c morris.c philox.c philox_avx2.c philox_avx512.c)
