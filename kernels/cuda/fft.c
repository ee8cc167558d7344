/* Fourier transforms on the GPU, by cuFFT. A real input takes its cheaper half transform, and the
 * rest is mirrored. The work area is the job's scratch space, so the ledger knows of it. */
#include <cufft.h>
#include <stdlib.h>

#include "kernels/cuda/launchers.h"
#include "kernels/cuda/stream.h"
#include "kernels/formula/promotion.h"
#include "kernels/implementations.h"
#include "kernels/layouts.h"
#include "kernels/lazy_library.h"

// clang-format off
#define CUFFT_FUNCTIONS(X) \
    X(cufftCreate) X(cufftDestroy) X(cufftSetAutoAllocation) X(cufftMakePlanMany64) \
    X(cufftSetStream) X(cufftSetWorkArea) X(cufftExecC2C) X(cufftExecZ2Z) X(cufftExecR2C) \
    X(cufftExecD2Z)
// clang-format on
LAZY_LIBRARY(cufft, LAZY_VERSIONED("libcufft.so", CUFFT_VER_MAJOR), CUFFT_FUNCTIONS);

#define LONGEST_KEPT_PLAN (1 << 18)

typedef struct fft_plan {
    cufftType type;
    long long length, rows;
    cufftHandle handle;
    size_t work_bytes;
} fft_plan;

static gpud_code check(cufftResult result, const char *action, gpud_error *error) {
    if (result == CUFFT_SUCCESS) {
        return GPUD_OK;
    }
    gpud_code code = result == CUFFT_ALLOC_FAILED ? GPUD_NO_MEMORY : GPUD_DEVICE;
    return fail(error, code, "cuFFT could not %s: error %d", action, (int)result);
}

void cuda_fft_forget(cuda_stream *stream) {
    if (stream->fft != NULL) {
        cufft.cufftDestroy(stream->fft->handle);
        free(stream->fft);
        stream->fft = NULL;
    }
}

void cuda_fft_rest(cuda_stream *stream) {
    if (stream->fft != NULL && stream->fft->length > LONGEST_KEPT_PLAN) {
        cuda_fft_forget(stream);
    }
}

static gpud_code configure(fft_plan *plan, cudaStream_t stream, gpud_error *error) {
    long long n = plan->length;
    TRY(check(cufft.cufftSetAutoAllocation(plan->handle, 0), "plan", error));
    TRY(check(cufft.cufftMakePlanMany64(plan->handle, 1, &n, &n, 1, n, &n, 1, n, plan->type,
                                        plan->rows, &plan->work_bytes),
              "plan", error));
    return check(cufft.cufftSetStream(plan->handle, stream), "plan", error);
}

static gpud_code prepare(cuda_stream *stream, fft_plan wanted, gpud_error *error) {
    const fft_plan *last = stream->fft;
    if (last != NULL && last->type == wanted.type && last->length == wanted.length &&
        last->rows == wanted.rows) {
        return GPUD_OK;
    }
    TRY(lazy_library_load(&cufft_library, error));
    cuda_fft_forget(stream);
    TRY(check(cufft.cufftCreate(&wanted.handle), "start", error));
    gpud_code code = configure(&wanted, stream->handle, error);
    if (code == GPUD_OK && (stream->fft = malloc(sizeof wanted)) != NULL) {
        *stream->fft = wanted;
        return GPUD_OK;
    }
    cufft.cufftDestroy(wanted.handle);
    return code != GPUD_OK ? code : fail_no_memory(error);
}

static cufftResult execute(const fft_plan *plan, void *input, void *output, bool inverse) {
    int direction = inverse ? CUFFT_INVERSE : CUFFT_FORWARD;
    switch (plan->type) {
    case CUFFT_R2C:
        return cufft.cufftExecR2C(plan->handle, input, output);
    case CUFFT_D2Z:
        return cufft.cufftExecD2Z(plan->handle, input, output);
    case CUFFT_C2C:
        return cufft.cufftExecC2C(plan->handle, input, output, direction);
    default:
        return cufft.cufftExecZ2Z(plan->handle, input, output, direction);
    }
}

gpud_code cuda_fft(const op_plan *plan, const op_chunk *chunk, gpud_error *error) {
    static const cufftType types[2][2] = {{CUFFT_C2C, CUFFT_R2C}, {CUFFT_Z2Z, CUFFT_D2Z}};
    gpud_dtype from = plan->inputs[0].dtype;
    gpud_dtype to = plan->output.dtype;
    uint64_t count = array_count(&plan->output);
    uint64_t length = row_length(&plan->output);
    bool inverse = plan->op->variant;
    bool real = from != to;
    void *input = (void *)chunk->inputs[0];
    if (length == 1) {
        return cuda_cast(chunk, from, input, to, chunk->output, count, error);
    }
    TRY(prepare(chunk->stream,
                (fft_plan){types[to == GPUD_COMPLEX128][real], (long long)length,
                           (long long)(count / length)},
                error));
    scratch_space scratch = {chunk->scratch, chunk->scratch_bytes};
    if (real && from != dtype_as_real(to)) {
        void *copy = scratch_take(&scratch, count * gpud_dtype_size(dtype_as_real(to)));
        TRY(cuda_cast(chunk, from, input, dtype_as_real(to), copy, count, error));
        input = copy;
    }
    const fft_plan *transform = chunk->stream->fft;
    if (chunk->rehearsal) {
        return GPUD_OK;
    }
    if (transform->work_bytes > scratch.left) {
        return fail(error, GPUD_NO_MEMORY,
                    "cuFFT wants %zu bytes of work area, over what was reserved",
                    transform->work_bytes);
    }
    TRY(check(cufft.cufftSetWorkArea(transform->handle, scratch.next), "take its work area",
              error));
    TRY(check(execute(transform, input, chunk->output, inverse), "transform", error));
    return !real && !inverse
               ? GPUD_OK
               : cuda_check(launch_spectrum_finish(to, chunk->output, count, length, real, inverse,
                                                   chunk->stream->handle),
                            "finish the transform", error);
}
