/* The planners of cumsum, sort, transpose and fft. Each scratch figure is an upper bound on what
 * the GPU's libraries ask for, since the daemon must know it without them. */
#include "kernels/formula/tiling.h"
#include "kernels/plans/plans.h"

#define LIBRARY_SLACK (64 * KIB)

static uint64_t room_for(uint64_t count, uint64_t size) {
    return round_up(count * size, ARRAY_ALIGNMENT);
}

static gpud_code require_an_axis(const op_plan *plan, const op_request *request,
                                 gpud_error *error) {
    if (plan->inputs[0].rank == 0) {
        return fail(error, GPUD_INVALID, "%s is a single number, and %s needs an axis",
                    request->labels[0], plan->op->name);
    }
    return GPUD_OK;
}

gpud_code plan_cumsum(op_plan *plan, const op_request *request, gpud_error *error) {
    (void)request;
    (void)error;
    uint64_t count = array_count(&plan->inputs[0]);
    gpud_dtype dtype = dtype_of_sum(plan->inputs[0].dtype);
    plan->output = (gpud_array_type){dtype, 1, {count}};
    plan->scratch_bytes = room_for(count, dtype == GPUD_FLOAT16 ? sizeof(float) : 0) +
                          room_for(count / 4, 1) + LIBRARY_SLACK;
    plan->terms = count;
    plan->tolerance =
        tolerance_of(dtype, 32 + (dtype == GPUD_FLOAT16 ? 0 : sqrt((double)count) / 8));
    return GPUD_OK;
}

gpud_code plan_sort(op_plan *plan, const op_request *request, gpud_error *error) {
    const gpud_array_type *input = &plan->inputs[0];
    bool indices = plan->op->variant;
    plan->output = *input;
    if (indices) {
        plan->output.dtype = GPUD_INT64;
        plan->output.shape[0] = input->rank > 0 ? input->shape[0] : 1;
        plan->output.rank += input->rank == 0;
    } else {
        TRY(require_an_axis(plan, request, error));
    }
    /* Two buffers of keys, and two of indices unless the keys alone will do. */
    uint64_t count = array_count(input);
    bool keys_alone =
        !indices && dtype_kind(input->dtype) != 'c' && count == input->shape[input->rank - 1];
    uint64_t key_size = keys_alone && gpud_dtype_size(input->dtype) <= 4 ? 4 : 8;
    plan->scratch_bytes = (2 * room_for(count, key_size)) +
                          (2 * room_for(count, keys_alone ? 0 : 8)) + room_for(count, 1) +
                          LIBRARY_SLACK;
    return GPUD_OK;
}

gpud_code plan_transpose(op_plan *plan, const op_request *request, gpud_error *error) {
    (void)request;
    (void)error;
    const gpud_array_type *input = &plan->inputs[0];
    plan->output = *input;
    for (uint32_t axis = 0; axis < input->rank; axis++) {
        plan->output.shape[axis] = input->shape[input->rank - 1 - axis];
    }
    return GPUD_OK;
}

static bool has_only_small_factors(uint64_t length) {
    for (uint64_t factor = 2; factor <= 7; factor++) {
        while (length % factor == 0) {
            length /= factor;
        }
    }
    return length == 1;
}

gpud_code plan_fft(op_plan *plan, const op_request *request, gpud_error *error) {
    const gpud_array_type *input = &plan->inputs[0];
    TRY(require_an_axis(plan, request, error));
    uint64_t length = input->shape[input->rank - 1];
    if (length == 0) {
        return fail(error, GPUD_INVALID, "%s is %s, and there is no transform of no points",
                    request->labels[0], array_describe(input).text);
    }
    plan->output = *input;
    plan->output.dtype = dtype_promote_weak(input->dtype, GPUD_COMPLEX128);
    TRY(array_check(&plan->output, error));
    /* A converted copy of a real input, and cuFFT's work area. */
    gpud_dtype real = dtype_as_real(plan->output.dtype);
    bool converted = dtype_as_real(input->dtype) != real;
    plan->scratch_bytes =
        room_for(array_count(input), converted ? gpud_dtype_size(real) : 0) +
        room_for(array_bytes(&plan->output), has_only_small_factors(length) ? 2 : 10) +
        LIBRARY_SLACK;
    plan->tolerance = tolerance_of(real, 64);
    return GPUD_OK;
}
