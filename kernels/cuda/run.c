/* Finds a plan's CUDA implementation. */
#include "kernels/implementations.h"
#include "proto/array.h"

gpud_code cuda_run(const op_plan *plan, const op_chunk *chunk, gpud_error *error) {
    static op_function *const functions[] = {
#define OP(name, implementation, ...) cuda_##implementation,
#include "kernels/ops.def"
#undef OP
    };
    if (array_count(&plan->output) == 0) {
        return GPUD_OK;
    }
    return (plan->is_formula ? cuda_formula : functions[plan->op_index])(plan, chunk, error);
}
