add_subdirectory(${PROJECT_SOURCE_DIR}/kernels ${PROJECT_BINARY_DIR}/kernels)
add_dependencies(headcount_objects kernels)
get_target_property(built kernels FOLDER_BUILT)
get_target_property(cuda_headers kernels CUDA_HEADERS)

# Source properties belong to the folder that defines the target.
function(embed source file)
    set_source_files_properties(${source} TARGET_DIRECTORY headcount_objects PROPERTIES
        OBJECT_DEPENDS ${built}/${file} COMPILE_DEFINITIONS HC_KERNELS_BUILT="${built}")
endfunction()

target_sources(headcount_objects PRIVATE
    channel.c chunks.c device.c driver.c pipeline.c pool.c probe.c reducer.c routes.c timer.c
    decoder/batch.c decoder/decoder.c decoder/returned.c decoder/staging.c)

# Only the headers: the loader is opened at run time.
find_path(HC_OPENCL_HEADERS CL/cl.h REQUIRED)
target_include_directories(headcount_objects SYSTEM PRIVATE ${HC_OPENCL_HEADERS})
target_sources(headcount_objects PRIVATE ../opencl/api.c ../opencl/opencl.c ../opencl/program.c ../opencl/queue.c)
embed(../opencl/opencl.c kernels.cl)

if(cuda_headers)
    target_include_directories(headcount_objects SYSTEM PRIVATE ${cuda_headers})
    target_sources(headcount_objects PRIVATE ../cuda/api.c ../cuda/card.c ../cuda/foreign.c ../cuda/stream.c)
    embed(../cuda/card.c kernels.fatbin)
else()
    target_sources(headcount_objects PRIVATE ../cuda/absent.c)
endif()
