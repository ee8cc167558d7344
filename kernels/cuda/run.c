/* Finds a plan's CUDA implementation. */
#include "kernels/implementations.h"

gpud_code cuda_run(const op_plan *plan, const op_chunk *chunk, gpud_error *error) {
    static op_function *const functions[] = {
#define OP(name, implementation, ...) cuda_##implementation,
#include "kernels/ops.def"
#undef OP
    };
    return functions[plan->op_index](plan, chunk, error);
}
