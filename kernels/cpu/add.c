/* Addition on the CPU. Integers are added as unsigned, so that they wrap round as in NumPy. */
#include "kernels/implementations.h"
#include "proto/error.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define ADD_AS(type)                                                                               \
    do {                                                                                           \
        const type *restrict a = chunk->inputs[0];                                                 \
        const type *restrict b = chunk->inputs[1];                                                 \
        type *restrict sum = chunk->outputs[0];                                                    \
        for (uint64_t i = 0, count = chunk->count; i < count; i++) {                               \
            sum[i] = a[i] + b[i];                                                                  \
        }                                                                                          \
    } while (0)
// NOLINTEND(bugprone-macro-parentheses)

gpud_code cpu_add(const op_plan *plan, const op_chunk *chunk, gpud_error *error) {
    switch (plan->outputs[0].dtype) {
    case GPUD_FLOAT32:
        ADD_AS(float);
        return GPUD_OK;
    case GPUD_FLOAT64:
        ADD_AS(double);
        return GPUD_OK;
    case GPUD_INT32:
        ADD_AS(uint32_t);
        return GPUD_OK;
    case GPUD_INT64:
        ADD_AS(uint64_t);
        return GPUD_OK;
    default:
        return fail(error, GPUD_INVALID, "cannot add %s", gpud_dtype_name(plan->outputs[0].dtype));
    }
}
