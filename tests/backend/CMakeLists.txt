# The device suite: the same tests on OpenCL, on the stand-in for CUDA's driver, and on a real one.
add_library(device_tests OBJECT device/test_arrays.c device/test_morris.c device/test_pages.c device/test_reduce.c device/test_snappy.c
    ../helpers/device_decoding.c)
target_link_libraries(device_tests PRIVATE test_helpers)
set(suite ../helpers/device_fixture.c $<TARGET_OBJECTS:device_tests>)

hc_add_suite(opencl ${suite})
target_compile_definitions(test_opencl PRIVATE TEST_OPENCL)

get_target_property(cuda_headers kernels CUDA_HEADERS)
if(NOT cuda_headers)
    return()
endif()

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)
get_target_property(kernels_built kernels FOLDER_BUILT)
set(translate ${CMAKE_CURRENT_SOURCE_DIR}/stand_in/translate.py)
add_custom_command(OUTPUT translated.c VERBATIM COMMAND Python::Interpreter ${translate} ${kernels_built}/kernels.ptx translated.c
    DEPENDS kernels ${kernels_built}/kernels.fatbin ${translate} ${PROJECT_SOURCE_DIR}/bench/kernels/ptx_reader.py)
# It checks its own accesses, under the stand-in's one lock, and it loads bytes as words.
set_source_files_properties(translated.c PROPERTIES COMPILE_OPTIONS "-Og;-g0;-w;-fwrapv;-fno-sanitize=all;-fno-strict-aliasing")

# Named like NVIDIA's driver. A program that is linked to it, or has its folder in LD_LIBRARY_PATH, gets it instead.
add_library(stand_in SHARED stand_in/device.c stand_in/grid.c stand_in/streams.c translated.c)
set_target_properties(stand_in PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY stand_in)
target_include_directories(stand_in PRIVATE stand_in $<TARGET_PROPERTY:headcount_objects,INTERFACE_INCLUDE_DIRECTORIES>)
target_include_directories(stand_in SYSTEM PUBLIC ${cuda_headers})
target_link_libraries(stand_in PRIVATE Threads::Threads)

hc_add_suite(cuda_stand_in ${suite} device/test_failures.c device/test_producer.c)
target_compile_definitions(test_cuda_stand_in PRIVATE TEST_STAND_IN)
target_link_libraries(test_cuda_stand_in PRIVATE stand_in)

# For scripts/gpu-check: the same suite, on whichever driver the machine has.
add_executable(test_cuda ${suite} device/test_producer.c)
target_include_directories(test_cuda SYSTEM PRIVATE ${cuda_headers})
target_link_libraries(test_cuda PRIVATE test_helpers)
