#include "backend/opencl/api.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "base/replace_file.h"

/* Without -w, some compilers write their warnings to the caller's standard error. */
static const char build_options[] = "-cl-std=CL1.2 -w";

static uint64_t fingerprint_of(const hc_opencl *opencl, const char *source)
{
    static const cl_device_info facts[] = {CL_DEVICE_NAME, CL_DEVICE_VENDOR, CL_DEVICE_VERSION, CL_DRIVER_VERSION};
    uint64_t hash = XXH64(source, strlen(source), XXH64(build_options, sizeof build_options, 0));
    for (size_t i = 0; i < HC_LENGTH(facts); i++) {
        char text[1024] = {0};
        opencl->api.clGetDeviceInfo(opencl->device, facts[i], sizeof text, text, NULL);
        hash = XXH64(text, sizeof text, hash);
    }
    return hash;
}

/* Makes its folder too. False if the user has no cache. */
static bool find_cached_file(const hc_opencl *opencl, const char *source, char path[PATH_MAX])
{
    const char *cache = getenv("XDG_CACHE_HOME");
    bool is_named = cache && *cache == '/';
    const char *base = is_named ? cache : getenv("HOME");
    if (!base || *base != '/' || strlen(base) > PATH_MAX / 2)
        return false;
    int length = snprintf(path, PATH_MAX, "%s%s", base, is_named ? "" : "/.cache");
    mkdir(path, S_IRWXU);
    length += snprintf(path + length, PATH_MAX / 4, "/headcount");
    mkdir(path, S_IRWXU);
    snprintf(path + length, PATH_MAX / 4, "/opencl-%016llx", (unsigned long long)fingerprint_of(opencl, source));
    return true;
}

static bool read_binary(const char *path, hc_buffer *bytes)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    struct stat facts;
    if (fstat(fileno(file), &facts) == 0 && hc_buffer_reserve(bytes, (size_t)facts.st_size, &(hc_error){0}) == HC_OK)
        bytes->size = fread(bytes->data, 1, (size_t)facts.st_size, file);
    fclose(file);
    return bytes->size > sizeof(uint64_t) &&
           hc_load_le64(bytes->data) == XXH64(bytes->data + sizeof(uint64_t), bytes->size - sizeof(uint64_t), 0);
}

static bool load_program(hc_opencl *opencl, const char *path)
{
    const hc_opencl_api *api = &opencl->api;
    hc_buffer bytes = {0};
    cl_program program = NULL;
    if (read_binary(path, &bytes)) {
        const unsigned char *binary = bytes.data + sizeof(uint64_t);
        size_t size = bytes.size - sizeof(uint64_t);
        program = api->clCreateProgramWithBinary(opencl->context, 1, &opencl->device, &size, &binary, NULL, NULL);
    }
    hc_buffer_free(&bytes);
    if (program && api->clBuildProgram(program, 1, &opencl->device, build_options, NULL, NULL) == CL_SUCCESS)
        opencl->program = program;
    else if (program)
        api->clReleaseProgram(program);
    return opencl->program != NULL;
}

static hc_status write_program(const hc_opencl *opencl, hc_replacement *file, hc_buffer *bytes, hc_error *error)
{
    size_t size = 0;
    HC_TRY(HC_OPENCL_CALL(&opencl->api, clGetProgramInfo, opencl->program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size,
                          NULL));
    HC_TRY(hc_buffer_reserve(bytes, sizeof(uint64_t) + size, error));
    uint8_t *binary = bytes->data + sizeof(uint64_t);
    HC_TRY(HC_OPENCL_CALL(&opencl->api, clGetProgramInfo, opencl->program, CL_PROGRAM_BINARIES, sizeof binary, &binary,
                          NULL));
    HC_TRY(hc_buffer_append_le(bytes, XXH64(binary, size, 0), sizeof(uint64_t), error));
    return hc_replacement_write(file, (hc_view){bytes->data, sizeof(uint64_t) + size}, error);
}

/* A failure only costs the next run its time. */
static void save_program(const hc_opencl *opencl, const char *path)
{
    hc_error ignored;
    hc_replacement file;
    hc_buffer bytes = {0};
    hc_status status = hc_replacement_begin(&file, path, &ignored);
    if (status == HC_OK)
        status = write_program(opencl, &file, &bytes, &ignored);
    (void)hc_replacement_end(&file, status, &ignored);
    hc_buffer_free(&bytes);
}

static void append_build_log(hc_opencl *opencl, hc_error *error)
{
    size_t size = 0;
    opencl->api.clGetProgramBuildInfo(opencl->program, opencl->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (!log)
        return;
    opencl->api.clGetProgramBuildInfo(opencl->program, opencl->device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    hc_error_append(error, "\n  The device's compiler says: %s", hc_show_name(log).text);
    free(log);
}

hc_status hc_opencl_build_program(hc_opencl *opencl, const char *source, bool may_cache, hc_error *error)
{
    char path[PATH_MAX];
    bool has_cache = may_cache && find_cached_file(opencl, source, path);
    if (has_cache && load_program(opencl, path))
        return HC_OK;
    cl_int result;
    opencl->program = opencl->api.clCreateProgramWithSource(opencl->context, 1, &source, NULL, &result);
    HC_TRY(hc_opencl_check(result, "clCreateProgramWithSource", error));
    hc_status status =
        HC_OPENCL_CALL(&opencl->api, clBuildProgram, opencl->program, 1, &opencl->device, build_options, NULL, NULL);
    if (status != HC_OK)
        append_build_log(opencl, error);
    else if (has_cache)
        save_program(opencl, path);
    return status;
}
