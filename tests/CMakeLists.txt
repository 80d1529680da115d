pkg_check_modules(check REQUIRED IMPORTED_TARGET check)
pkg_check_modules(compressors REQUIRED IMPORTED_TARGET libbrotlienc libdeflate liblz4 libzstd)

# The device suite compiles its own helpers, once for each driver.
file(GLOB helpers CONFIGURE_DEPENDS helpers/*.c)
list(FILTER helpers EXCLUDE REGEX /device_[a-z]*.c$)
add_library(test_helpers STATIC ${helpers})
target_include_directories(test_helpers PUBLIC .)
target_compile_definitions(test_helpers PUBLIC HC_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(test_helpers PUBLIC headcount_static PkgConfig::check PkgConfig::compressors snappy)

# These also run under ThreadSanitizer.
set(threaded backend_cpu_cpu base_budget cuda_stand_in engine_aggregate_groups engine_aggregate_key_table
    engine_aggregate_partitions
    engine_counter_counter engine_interface engine_output_results engine_scan_filtered_rows input_arrow_stream
    input_csv_chunks input_csv_streams input_json_lines input_parquet_threads sketch_morris)
add_custom_target(threaded_suites)

# hc_add_suite(NAME SOURCE...): one Check program.
function(hc_add_suite name)
    add_executable(test_${name} ${ARGN})
    target_link_libraries(test_${name} PRIVATE test_helpers)
    add_test(NAME ${name} COMMAND test_${name})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
    if(name IN_LIST threaded)
        set_tests_properties(${name} PROPERTIES LABELS threaded)
        add_dependencies(threaded_suites test_${name})
    endif()
endfunction()

# Each other test_SUBJECT.c is a suite, named for its path: input/csv/test_chunks.c is input_csv_chunks.
file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS test_*.c)
list(FILTER sources EXCLUDE REGEX ^backend/device/)
foreach(source IN LISTS sources)
    string(REGEX REPLACE "test_|\\.c$" "" name ${source})
    string(REPLACE / _ name ${name})
    hc_add_suite(${name} ${source})
endforeach()

add_subdirectory(backend)
add_subdirectory(fuzz)

# Part of bench/accuracy. It is built here because it shares simulate.h with the tests.
add_executable(accuracy_trials ${PROJECT_SOURCE_DIR}/bench/accuracy/trials.c)
target_link_libraries(accuracy_trials PRIVATE test_helpers)
