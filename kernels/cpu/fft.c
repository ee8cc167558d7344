/* Fourier transforms on the CPU, all in double precision. */
#include <stdlib.h>

#include "kernels/cpu/fourier.h"
#include "kernels/implementations.h"
#include "kernels/layouts.h"
#include "proto/array.h"

static gpud_code transform(const op_plan *plan, const op_chunk *chunk, double *values,
                           gpud_error *error) {
    uint64_t count = array_count(&plan->output);
    uint64_t length = row_length(&plan->output);
    TRY(cpu_cast(plan->inputs[0].dtype, chunk->inputs[0], GPUD_COMPLEX128, values, count, error));
    if (!fourier_transform_rows(values, count / length, length, plan->op->variant)) {
        return fail_no_memory(error);
    }
    return cpu_cast(GPUD_COMPLEX128, values, plan->output.dtype, chunk->output, count, error);
}

gpud_code cpu_fft(const op_plan *plan, const op_chunk *chunk, gpud_error *error) {
    double *values = calloc(array_count(&plan->output), 2 * sizeof(double));
    gpud_code code = values != NULL ? transform(plan, chunk, values, error) : fail_no_memory(error);
    free(values);
    return code;
}
