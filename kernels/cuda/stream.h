/* A CUDA stream, with the libraries' state that belongs to it. One thread at a time uses it. */
#ifndef KERNELS_CUDA_STREAM_H
#define KERNELS_CUDA_STREAM_H

#include "kernels/cuda/check.h"

typedef struct cuda_stream {
    cudaStream_t handle;
    struct cublasContext *blas;
    struct fft_plan *fft; /* the last one used */
} cuda_stream;

void cuda_matmul_forget(cuda_stream *stream);
void cuda_fft_forget(cuda_stream *stream);
/* Forgets the plan of a long transform, whose tables the ledger does not count. */
void cuda_fft_rest(cuda_stream *stream);

#endif
