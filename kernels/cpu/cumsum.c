/* Running sums on the CPU: integers wrap in 64 bits, and all else is carried in doubles. */
#include "kernels/cpu/running_sum.h"
#include "kernels/formula/promotion.h"
#include "kernels/implementations.h"

#define BLOCK 4096

gpud_code cpu_cumsum(const op_plan *plan, const op_chunk *chunk, gpud_error *error) {
    gpud_dtype from = plan->inputs[0].dtype;
    gpud_dtype to = plan->output.dtype;
    uint64_t total = plan->output.shape[0];
    if (dtype_is_whole(to)) {
        uint64_t *sums = chunk->output;
        TRY(cpu_cast(from, chunk->inputs[0], to, sums, total, error));
        for (uint64_t i = 1; i < total; i++) {
            sums[i] += sums[i - 1];
        }
        return GPUD_OK;
    }
    value_C values[BLOCK];
    running_sum real = {-0.0};
    running_sum imaginary = {-0.0};
    for (uint64_t first = 0; first < total; first += BLOCK) {
        uint64_t count = min_u64(BLOCK, total - first);
        uint64_t offset = first * gpud_dtype_size(to);
        TRY(cpu_cast(from, (const char *)chunk->inputs[0] + offset, GPUD_COMPLEX128, values, count,
                     error));
        for (uint64_t i = 0; i < count; i++) {
            running_sum_add(&real, values[i].re);
            running_sum_add(&imaginary, values[i].im);
            values[i] = pair(running_sum_total(real), running_sum_total(imaginary));
        }
        TRY(cpu_cast(GPUD_COMPLEX128, values, to, (char *)chunk->output + offset, count, error));
    }
    return GPUD_OK;
}
