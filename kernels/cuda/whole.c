/* cumsum, sort and transpose on the GPU: from a plan to its launcher. */
#include "kernels/cuda/launchers.h"
#include "kernels/cuda/stream.h"
#include "kernels/implementations.h"
#include "kernels/layouts.h"
#include "proto/array.h"

/* float16 is summed as float32, in the scratch space. */
gpud_code cuda_cumsum(const op_plan *plan, const op_chunk *chunk, gpud_error *error) {
    uint64_t count = plan->output.shape[0];
    gpud_dtype result = plan->output.dtype;
    gpud_dtype working = result == GPUD_FLOAT16 ? GPUD_FLOAT32 : result;
    scratch_space scratch = {chunk->scratch, chunk->scratch_bytes};
    void *sums = working == result ? chunk->output : scratch_take(&scratch, count * sizeof(float));
    const void *input = chunk->inputs[0];
    if (plan->inputs[0].dtype != working) {
        TRY(cuda_cast(chunk, plan->inputs[0].dtype, input, working, sums, count, error));
        input = sums;
    }
    if (!chunk->rehearsal) {
        TRY(cuda_check(launch_scan(working, input, sums, count, scratch, chunk->stream->handle),
                       "make running sums", error));
    }
    return working == result ? GPUD_OK
                             : cuda_cast(chunk, working, sums, result, chunk->output, count, error);
}

gpud_code cuda_sort(const op_plan *plan, const op_chunk *chunk, gpud_error *error) {
    const gpud_array_type *input = &plan->inputs[0];
    sort_order order = {.input = chunk->inputs[0],
                        .output = chunk->output,
                        .count = array_count(input),
                        .row_length = row_length(input),
                        .format = key_format_of(input->dtype),
                        .complex_pairs = dtype_kind(input->dtype) == 'c',
                        .indices = plan->op->variant};
    scratch_space scratch = {chunk->scratch, chunk->scratch_bytes};
    return chunk->rehearsal
               ? GPUD_OK
               : cuda_check(launch_sort(order, scratch, chunk->stream->handle), "sort", error);
}

gpud_code cuda_transpose(const op_plan *plan, const op_chunk *chunk, gpud_error *error) {
    transposition layout = transposition_of(&plan->inputs[0]);
    return chunk->rehearsal ? GPUD_OK
                            : cuda_check(launch_transpose(&layout, chunk->inputs[0], chunk->output,
                                                          chunk->stream->handle),
                                         "transpose", error);
}
