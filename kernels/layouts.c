/* Index arithmetic only. No array here is empty. */
#include "kernels/layouts.h"

#include "kernels/formula/promotion.h"

uint64_t matmul_run_count(const matmul_plan *plan) {
    uint64_t count = 1;
    for (uint32_t axis = 0; axis + 1 < plan->batch_rank; axis++) {
        count *= plan->batch_shape[axis];
    }
    return count;
}

batch_run matmul_run(const matmul_plan *plan, uint64_t index) {
    uint32_t last = plan->batch_rank - 1;
    batch_run run = {.count = plan->batch_shape[last]};
    run.first[2] = index * run.count;
    for (size_t side = 0; side < 2; side++) {
        run.step[side] = (plan->batch_axes[side] >> last) & 1U;
        uint64_t stride = run.step[side] ? run.count : 1;
        uint64_t rest = index;
        for (uint32_t axis = last; axis-- > 0; rest /= plan->batch_shape[axis]) {
            if ((plan->batch_axes[side] >> axis) & 1U) {
                run.first[side] += rest % plan->batch_shape[axis] * stride;
                stride *= plan->batch_shape[axis];
            }
        }
    }
    return run;
}

key_format key_format_of(gpud_dtype dtype) {
    return (key_format){gpud_dtype_size(dtype_as_real(dtype)), dtype_kind(dtype_as_real(dtype))};
}

transposition transposition_of(const gpud_array_type *input) {
    uint64_t lengths[GPUD_MAX_RANK] = {1};
    unsigned rank = 0;
    for (uint32_t axis = 0; axis < input->rank; axis++) {
        lengths[rank] = input->shape[axis];
        rank += input->shape[axis] != 1;
    }
    transposition layout = {rank > 1 ? lengths[0] : 1, 1, lengths[rank > 0 ? rank - 1 : 0],
                            gpud_dtype_size(input->dtype)};
    for (unsigned axis = 1; axis + 1 < rank; axis++) {
        layout.middle[layout.middle_rank++] = lengths[axis];
        layout.planes *= lengths[axis];
    }
    return layout;
}

uint64_t row_length(const gpud_array_type *array) {
    return array->rank > 0 ? array->shape[array->rank - 1] : 1;
}
