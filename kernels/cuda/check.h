/* The one checker that every CUDA call goes through. */
#ifndef KERNELS_CUDA_CHECK_H
#define KERNELS_CUDA_CHECK_H

#include <cuda_runtime_api.h>

#include "proto/gpud_types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* On failure, clears CUDA's error and describes it. `action` completes "CUDA could not ...". */
gpud_code cuda_check(cudaError_t status, const char *action, gpud_error *error);

#ifdef __cplusplus
}
#endif

#endif
