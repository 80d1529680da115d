/* Compiles the kernels for a device, which takes some drivers many seconds. So the binary is kept in the user's cache
 * folder, after a checksum, under a name that covers all that went into it. Without a usable file, it is compiled. */
#ifndef HC_BACKEND_OPENCL_PROGRAM_H
#define HC_BACKEND_OPENCL_PROGRAM_H

#include "backend/opencl/api.h"

hc_status hc_opencl_build_program(hc_opencl *opencl, const char *source, bool may_cache, hc_error *error);

#endif
