/* The kernels that nvcc compiles ahead of time. Each launcher queues its work on `stream`. One that
 * is given too little scratch space returns cudaErrorMemoryAllocation. */
#ifndef KERNELS_CUDA_LAUNCHERS_H
#define KERNELS_CUDA_LAUNCHERS_H

#include <cuda_runtime_api.h>

#include "kernels/transposition.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct scratch_space {
    char *next;
    uint64_t left;
} scratch_space;

/* Takes aligned memory from the front. NULL if there is too little. */
static inline void *scratch_take(scratch_space *space, uint64_t bytes) {
    const uint64_t rounded = (bytes + 255) / 256 * 256;
    if (rounded > space->left) {
        return NULL;
    }
    space->next += rounded;
    space->left -= rounded;
    return space->next - rounded;
}

/* For uint64, float32, float64 and the complex types. `input` may be `output`. */
cudaError_t launch_scan(gpud_dtype dtype, const void *input, void *output, uint64_t count,
                        scratch_space scratch, cudaStream_t stream);

typedef struct sort_order {
    const void *input;
    void *output;
    uint64_t count, row_length;
    key_format format;
    bool complex_pairs, indices;
} sort_order;

cudaError_t launch_sort(sort_order order, scratch_space scratch, cudaStream_t stream);

cudaError_t launch_transpose(const transposition *layout, const void *input, void *output,
                             cudaStream_t stream);

/* `count` products; the steps are in elements. */
typedef struct product_batch {
    const void *a, *b;
    void *c;
    uint64_t rows, depth, columns;
    uint64_t count, step_a, step_b;
} product_batch;

/* For bool and the integers, which cuBLAS does not multiply. */
cudaError_t launch_whole_matmul(gpud_dtype dtype, product_batch batch, cudaStream_t stream);

/* Finishes `count` results of cuFFT. With `mirror`, each row holds only the first half of a real
 * input's forward transform. With `inverse`, it is scaled, and a mirrored one conjugated. */
cudaError_t launch_spectrum_finish(gpud_dtype dtype, void *values, uint64_t count, uint64_t length,
                                   bool mirror, bool inverse, cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
