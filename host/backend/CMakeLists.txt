add_subdirectory(${PROJECT_SOURCE_DIR}/kernels ${PROJECT_BINARY_DIR}/kernels)
add_dependencies(headcount_objects kernels)
get_target_property(built kernels FOLDER_BUILT)
get_target_property(cuda_headers kernels CUDA_HEADERS)

# Source properties belong to the folder that defines the target.
function(embed source file)
    set_source_files_properties(${source} TARGET_DIRECTORY headcount_objects PROPERTIES
        OBJECT_DEPENDS ${built}/${file} COMPILE_DEFINITIONS HC_KERNELS_BUILT="${built}")
endfunction()

add_subdirectory(cpu)
target_sources(headcount_objects PRIVATE
    choice/backends.c choice/devices.c
    decoder/batch.c decoder/decoder.c decoder/returned.c decoder/staging.c
    device/channel.c device/device.c
    driver/driver.c driver/timer.c
    reduce/chunks.c reduce/pipeline.c reduce/pool.c reduce/probe.c reduce/reducer.c reduce/routes.c)

# Only the headers: the loader is opened at run time.
find_path(HC_OPENCL_HEADERS CL/cl.h REQUIRED)
target_include_directories(headcount_objects SYSTEM PRIVATE ${HC_OPENCL_HEADERS})
target_sources(headcount_objects PRIVATE opencl/api.c opencl/opencl.c opencl/program.c opencl/queue.c)
embed(opencl/opencl.c kernels.cl)

if(cuda_headers)
    target_include_directories(headcount_objects SYSTEM PRIVATE ${cuda_headers})
    target_sources(headcount_objects PRIVATE cuda/api.c cuda/card.c cuda/cuda.c cuda/stream.c)
    embed(cuda/card.c kernels.fatbin)
else()
    target_sources(headcount_objects PRIVATE cuda/absent.c)
endif()
