# Every NAME_fuzzer.c here is a libFuzzer target. scripts/fuzz builds and runs them.
option(HC_FUZZ "Build the libFuzzer targets (needs clang)" OFF)

file(GLOB fuzzers CONFIGURE_DEPENDS *_fuzzer.c)
if(NOT HC_FUZZ)
    # They then only replay files, for tests/e2e/test_fuzz_seeds.py.
    add_library(fuzzing OBJECT replay.c)
    target_include_directories(fuzzing PRIVATE ..)
elseif(CMAKE_C_COMPILER_ID MATCHES Clang)
    target_compile_options(headcount_objects PRIVATE -fsanitize=fuzzer-no-link)
    add_library(fuzzing INTERFACE)
    target_compile_options(fuzzing INTERFACE -fsanitize=fuzzer)
    target_link_options(fuzzing INTERFACE -fsanitize=fuzzer)
else()
    message(FATAL_ERROR "HC_FUZZ needs clang: configure with -DCMAKE_C_COMPILER=clang")
endif()

foreach(source IN LISTS fuzzers)
    cmake_path(GET source STEM name)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE fuzzing test_helpers)
endforeach()
target_link_libraries(table_fuzzer PRIVATE avro)
