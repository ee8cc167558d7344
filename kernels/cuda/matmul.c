/* Matrix products on the GPU. cuBLAS counts by columns, so it is asked for the transpose of the
 * product: b before a. */
#include <cublas_v2.h>

#include "kernels/cuda/launchers.h"
#include "kernels/cuda/stream.h"
#include "kernels/formula/promotion.h"
#include "kernels/implementations.h"
#include "kernels/layouts.h"
#include "kernels/lazy_library.h"

// clang-format off
#define CUBLAS_FUNCTIONS(X) \
    X(cublasCreate) X(cublasDestroy) X(cublasSetStream) X(cublasSetMathMode) X(cublasGemmEx_64) \
    X(cublasGemmStridedBatchedEx_64) X(cublasGetStatusName)
// clang-format on
LAZY_LIBRARY(cublas, LAZY_VERSIONED("libcublas.so", CUBLAS_VER_MAJOR), CUBLAS_FUNCTIONS);

static gpud_code check(cublasStatus_t status, const char *action, gpud_error *error) {
    if (status == CUBLAS_STATUS_SUCCESS) {
        return GPUD_OK;
    }
    gpud_code code = status == CUBLAS_STATUS_ALLOC_FAILED ? GPUD_NO_MEMORY : GPUD_DEVICE;
    return fail(error, code, "cuBLAS could not %s: %s", action, cublas.cublasGetStatusName(status));
}

void cuda_matmul_forget(cuda_stream *stream) {
    if (stream->blas != NULL) {
        cublas.cublasDestroy(stream->blas);
        stream->blas = NULL;
    }
}

static gpud_code open_blas(cuda_stream *stream, gpud_error *error) {
    if (stream->blas != NULL) {
        return GPUD_OK;
    }
    TRY(lazy_library_load(&cublas_library, error));
    TRY(check(cublas.cublasCreate(&stream->blas), "start", error));
    gpud_code code = check(cublas.cublasSetStream(stream->blas, stream->handle), "start", error);
    if (code == GPUD_OK) { /* or float16's partial sums would be added in float16 */
        code = check(cublas.cublasSetMathMode(stream->blas,
                                              CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION),
                     "start", error);
    }
    if (code != GPUD_OK) {
        cuda_matmul_forget(stream);
    }
    return code;
}

static gpud_code multiply(const op_plan *plan, product_batch batch, const cuda_stream *stream,
                          gpud_error *error) {
    static const cudaDataType types[] = {
        [GPUD_FLOAT16] = CUDA_R_16F,   [GPUD_FLOAT32] = CUDA_R_32F,    [GPUD_FLOAT64] = CUDA_R_64F,
        [GPUD_COMPLEX64] = CUDA_C_32F, [GPUD_COMPLEX128] = CUDA_C_64F,
    };
    static const cuComplex single_one = {1, 0};
    static const cuDoubleComplex double_one = {1, 0};
    static const cuDoubleComplex zero = {0, 0};
    gpud_dtype dtype = plan->output.dtype;
    if (dtype_is_whole(dtype)) {
        return cuda_check(launch_whole_matmul(dtype, batch, stream->handle), "multiply", error);
    }
    bool wide = dtype_as_real(dtype) == GPUD_FLOAT64;
    const void *one = wide ? (const void *)&double_one : &single_one;
    cublasComputeType_t single =
        plan->matmul.tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
    cublasComputeType_t compute = wide ? CUBLAS_COMPUTE_64F : single;
    cudaDataType type = types[dtype];
    int64_t m = (int64_t)batch.rows;
    int64_t n = (int64_t)batch.columns;
    int64_t k = (int64_t)batch.depth;
    cublasStatus_t status =
        batch.count == 1
            ? cublas.cublasGemmEx_64(stream->blas, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, one, batch.b,
                                     type, n, batch.a, type, k, &zero, batch.c, type, n, compute,
                                     CUBLAS_GEMM_DEFAULT)
            : cublas.cublasGemmStridedBatchedEx_64(
                  stream->blas, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, one, batch.b, type, n,
                  (int64_t)batch.step_b, batch.a, type, k, (int64_t)batch.step_a, &zero, batch.c,
                  type, n, m * n, (int64_t)batch.count, compute, CUBLAS_GEMM_DEFAULT);
    return check(status, "multiply", error);
}

gpud_code cuda_matmul(const op_plan *plan, const op_chunk *chunk, gpud_error *error) {
    const matmul_plan *product = &plan->matmul;
    gpud_dtype dtype = plan->output.dtype;
    uint64_t size = gpud_dtype_size(dtype);
    if (product->depth == 0) {
        return chunk->rehearsal
                   ? GPUD_OK
                   : cuda_check(cudaMemsetAsync(chunk->output, 0, array_bytes(&plan->output),
                                                chunk->stream->handle),
                                "clear the product", error);
    }
    if (!dtype_is_whole(dtype)) {
        TRY(open_blas(chunk->stream, error));
    }
    scratch_space scratch = {chunk->scratch, chunk->scratch_bytes};
    const char *operands[] = {chunk->inputs[0], chunk->inputs[1]};
    for (size_t i = 0; i < 2; i++) {
        if (plan->inputs[i].dtype != dtype) {
            uint64_t count = array_count(&plan->inputs[i]);
            void *copy = scratch_take(&scratch, count * size);
            TRY(cuda_cast(chunk, plan->inputs[i].dtype, operands[i], dtype, copy, count, error));
            operands[i] = copy;
        }
    }
    uint64_t sizes[] = {product->rows * product->depth, product->depth * product->columns,
                        product->rows * product->columns};
    for (uint64_t index = 0; !chunk->rehearsal && index < matmul_run_count(product); index++) {
        batch_run run = matmul_run(product, index);
        product_batch batch = {.a = operands[0] + (run.first[0] * sizes[0] * size),
                               .b = operands[1] + (run.first[1] * sizes[1] * size),
                               .c = (char *)chunk->output + (run.first[2] * sizes[2] * size),
                               .rows = product->rows,
                               .depth = product->depth,
                               .columns = product->columns,
                               .count = run.count,
                               .step_a = run.step[0] * sizes[0],
                               .step_b = run.step[1] * sizes[1]};
        TRY(multiply(plan, batch, chunk->stream, error));
    }
    return GPUD_OK;
}
