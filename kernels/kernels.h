/* Every kernel. nvcc compiles this file; for OpenCL, the build joins it and all that it includes into one text. */
#ifndef HC_KERNELS_KERNELS_H
#define HC_KERNELS_KERNELS_H

#include "kernels/reduce.h"

#endif
