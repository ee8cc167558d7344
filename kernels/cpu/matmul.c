/* Matrix products on the CPU: the system's BLAS for floats, and plain loops for integers, which no
 * BLAS has. Operands are converted to a type that one of those takes. */
#include <cblas.h>
#include <limits.h>
#include <stdlib.h>

#include "kernels/formula/promotion.h"
#include "kernels/implementations.h"
#include "kernels/layouts.h"
#include "kernels/lazy_library.h"

#define BLAS_FUNCTIONS(X) X(cblas_sgemm) X(cblas_dgemm) X(cblas_cgemm) X(cblas_zgemm)
LAZY_LIBRARY(blas, "libblas.so.3", BLAS_FUNCTIONS);

static void multiply_whole(const matmul_plan *plan, const uint64_t *a, const uint64_t *b,
                           uint64_t *restrict product) {
    memset(product, 0, plan->rows * plan->columns * sizeof *product);
    for (uint64_t row = 0; row < plan->rows; row++, product += plan->columns) {
        for (uint64_t k = 0; k < plan->depth; k++) {
            for (uint64_t column = 0; column < plan->columns; column++) {
                product[column] += a[(row * plan->depth) + k] * b[(k * plan->columns) + column];
            }
        }
    }
}

static void multiply(const matmul_plan *plan, gpud_dtype dtype, const void *a, const void *b,
                     void *c) {
    int m = (int)plan->rows;
    int n = (int)plan->columns;
    int k = (int)plan->depth;
#define GEMM(function, one, zero)                                                                  \
    blas.function(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, one, a, k, b, n, zero, c, n)
    if (dtype == GPUD_FLOAT32) {
        GEMM(cblas_sgemm, 1, 0);
    } else if (dtype == GPUD_FLOAT64) {
        GEMM(cblas_dgemm, 1, 0);
    } else if (dtype == GPUD_COMPLEX64) {
        GEMM(cblas_cgemm, &(float_pair){1}, &(float_pair){0});
    } else if (dtype == GPUD_COMPLEX128) {
        GEMM(cblas_zgemm, &(value_C){1}, &(value_C){0});
    } else {
        multiply_whole(plan, a, b, c);
    }
}

static void multiply_batches(const matmul_plan *plan, gpud_dtype dtype, char *const *arrays) {
    uint64_t size = gpud_dtype_size(dtype);
    for (uint64_t index = 0; index < matmul_run_count(plan); index++) {
        batch_run run = matmul_run(plan, index);
        for (uint64_t i = 0; i < run.count; i++) {
            multiply(plan, dtype,
                     arrays[0] +
                         ((run.first[0] + (i * run.step[0])) * plan->rows * plan->depth * size),
                     arrays[1] +
                         ((run.first[1] + (i * run.step[1])) * plan->depth * plan->columns * size),
                     arrays[2] + ((run.first[2] + i) * plan->rows * plan->columns * size));
        }
    }
}

/* `copies` get the arrays that had to be converted. */
static gpud_code multiply_as(gpud_dtype working, const op_plan *plan, const op_chunk *chunk,
                             void **copies, gpud_error *error) {
    const gpud_array_type *types[] = {&plan->inputs[0], &plan->inputs[1], &plan->output};
    char *arrays[] = {(char *)chunk->inputs[0], (char *)chunk->inputs[1], chunk->output};
    for (size_t i = 0; i < 3; i++) {
        if (types[i]->dtype != working) {
            copies[i] = calloc(array_count(types[i]), gpud_dtype_size(working));
            if (copies[i] == NULL) {
                return fail_no_memory(error);
            }
            TRY(cpu_cast(types[i]->dtype, arrays[i], working, copies[i],
                         i < 2 ? array_count(types[i]) : 0, error));
            arrays[i] = copies[i];
        }
    }
    multiply_batches(&plan->matmul, working, arrays);
    return cpu_cast(working, arrays[2], plan->output.dtype, chunk->output,
                    copies[2] != NULL ? array_count(&plan->output) : 0, error);
}

gpud_code cpu_matmul(const op_plan *plan, const op_chunk *chunk, gpud_error *error) {
    const matmul_plan *product = &plan->matmul;
    gpud_dtype working =
        plan->output.dtype == GPUD_FLOAT16 ? GPUD_FLOAT32 : dtype_of_sum(plan->output.dtype);
    if (product->depth == 0) {
        memset(chunk->output, 0, array_bytes(&plan->output));
        return GPUD_OK;
    }
    if (!dtype_is_whole(working)) {
        TRY(lazy_library_load(&blas_library, error));
        if (max_u64(product->depth, max_u64(product->rows, product->columns)) > INT_MAX) {
            return fail(error, GPUD_LIMIT, "on the CPU, a matrix's side is at most %d", INT_MAX);
        }
    }
    void *copies[3] = {0};
    gpud_code code = multiply_as(working, plan, chunk, copies, error);
    for (size_t i = 0; i < 3; i++) {
        free(copies[i]);
    }
    return code;
}
