/* Every kernel. nvcc compiles this file; for OpenCL, the build joins it and all that it includes into one text. */
#ifndef HC_KERNELS_KERNELS_H
#define HC_KERNELS_KERNELS_H

#include "kernels/arrays.h"
#include "kernels/increment.h"
#include "kernels/pages.h"
#include "kernels/reduce.h"
#include "kernels/snappy.h"
#include "kernels/targets.h"

#endif
