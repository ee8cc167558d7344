/* Turns CUDA's results into gpud's. */
#include "kernels/cuda/check.h"

#include "proto/error.h"

gpud_code cuda_check(cudaError_t status, const char *action, gpud_error *error) {
    if (status == cudaSuccess) {
        return GPUD_OK;
    }
    cudaGetLastError();
    gpud_code code = status == cudaErrorMemoryAllocation ? GPUD_NO_MEMORY : GPUD_DEVICE;
    return fail(error, code, "CUDA could not %s: %s (%s)", action, cudaGetErrorString(status),
                cudaGetErrorName(status));
}
