/* The planners of matmul and dot. */
#include <inttypes.h>

#include "kernels/formula/tiling.h"
#include "kernels/plans/plans.h"

/* The lengths that are summed over: a's last, and b's last but one. */
static gpud_code check_depth(const op_plan *plan, const op_request *request, gpud_error *error) {
    const gpud_array_type *a = &plan->inputs[0];
    const gpud_array_type *b = &plan->inputs[1];
    if (a->rank == 0 || b->rank == 0) {
        return fail(error, GPUD_INVALID, "%s is a single number; use eval 'a * b' to scale by it",
                    request->labels[a->rank != 0]);
    }
    uint64_t depth = b->shape[b->rank > 1 ? b->rank - 2 : 0];
    if (a->shape[a->rank - 1] != depth) {
        return fail(error, GPUD_INVALID,
                    "the operands do not fit: %s is %s and %s is %s, so %" PRIu64
                    " columns would meet %" PRIu64 " rows",
                    request->labels[0], array_describe(a).text, request->labels[1],
                    array_describe(b).text, a->shape[a->rank - 1], depth);
    }
    return GPUD_OK;
}

static gpud_code plan_batches(op_plan *plan, const op_request *request, gpud_error *error) {
    gpud_array_type stacks[2] = {plan->inputs[0], plan->inputs[1]};
    for (size_t i = 0; i < 2; i++) {
        stacks[i].rank = stacks[i].rank > 2 ? stacks[i].rank - 2 : 0;
    }
    merged_space merged;
    gpud_array_type *space = &plan->output;
    TRY(broadcast(plan, request, stacks, space, error));
    TRY(merge_axes(space, stacks, 2, space->rank, space->rank, &merged, error));
    plan->matmul.batch_rank = merged.rank;
    memcpy(plan->matmul.batch_shape, merged.shape, sizeof merged.shape);
    memcpy(plan->matmul.batch_axes, merged.axes, sizeof plan->matmul.batch_axes);
    return GPUD_OK;
}

gpud_code plan_matmul(op_plan *plan, const op_request *request, gpud_error *error) {
    const gpud_array_type *a = &plan->inputs[0];
    const gpud_array_type *b = &plan->inputs[1];
    const char *precision = request->options[0] != NULL ? request->options[0] : "exact";
    matmul_plan *product = &plan->matmul;
    gpud_array_type *output = &plan->output;
    TRY(check_depth(plan, request, error));
    TRY(plan_batches(plan, request, error));
    product->depth = a->shape[a->rank - 1];
    product->rows = a->rank > 1 ? (output->shape[output->rank++] = a->shape[a->rank - 2]) : 1;
    product->columns = b->rank > 1 ? (output->shape[output->rank++] = b->shape[b->rank - 1]) : 1;
    output->dtype = dtype_promote(a->dtype, b->dtype);
    product->tf32 = strcmp(precision, "tf32") == 0;
    if (product->tf32 ? dtype_as_real(output->dtype) != GPUD_FLOAT32
                      : strcmp(precision, "exact") != 0) {
        return fail(error, GPUD_INVALID,
                    "--precision: '%s' does not apply to %s; use exact, or tf32 for float32 and "
                    "complex64",
                    precision, gpud_dtype_name(output->dtype));
    }
    for (size_t i = 0; i < 2; i++) { /* room for a converted copy */
        if (plan->inputs[i].dtype != output->dtype) {
            uint64_t bytes = array_count(&plan->inputs[i]) * gpud_dtype_size(output->dtype);
            plan->scratch_bytes += round_up(bytes, ARRAY_ALIGNMENT);
        }
    }
    plan->terms = product->depth;
    plan->terms_are_products = true;
    plan->tolerance = product->tf32 ? 0x1p-8 : tolerance_of(output->dtype, 32);
    return GPUD_OK;
}

/* With a as (rows..., 1..., depth, 1) and b as (stack..., depth, columns), it is a sum over one
 * axis of a broadcast product, which can run in tiles. */
static gpud_code plan_dot_as_sum(op_plan *plan, const op_request *request, builder *steps,
                                 expression sum, gpud_error *error) {
    gpud_array_type shapes[2] = {plan->inputs[0], plan->inputs[1]};
    gpud_array_type *a = &shapes[0];
    if (shapes[1].rank > 1) {
        uint32_t rank = a->rank - 1 + shapes[1].rank;
        uint64_t depth = a->shape[a->rank - 1];
        if (rank > GPUD_MAX_RANK) {
            return fail(error, GPUD_LIMIT, "an array has at most %d dimensions", GPUD_MAX_RANK);
        }
        for (uint32_t axis = a->rank - 1; axis < rank; axis++) {
            a->shape[axis] = axis == rank - 2 ? depth : 1;
        }
        a->rank = rank;
    }
    sum.axis = shapes[1].rank > 1 ? -2 : -1;
    gpud_array_type space;
    TRY(broadcast(plan, request, shapes, &space, error));
    plan->terms_are_products = true;
    return plan_formula(plan, steps, sum, &space, shapes, error);
}

gpud_code plan_dot(op_plan *plan, const op_request *request, gpud_error *error) {
    const gpud_array_type *a = &plan->inputs[0];
    const gpud_array_type *b = &plan->inputs[1];
    if (a->rank >= 2 && b->rank == 2) {
        return plan_matmul(plan, request, error);
    }
    bool scales = a->rank == 0 || b->rank == 0;
    gpud_dtype dtype = dtype_promote(a->dtype, b->dtype);
    gpud_dtype working = dtype == GPUD_FLOAT16 && !scales ? GPUD_FLOAT32 : dtype;
    builder steps = builder_make(&plan->formula);
    term left = build_cast(&steps, build_input(&steps, 0, a->dtype), working);
    term product = build_operator(&steps, "multiply", left, build_input(&steps, 1, b->dtype));
    if (scales) {
        return plan_broadcast_formula(plan, request, &steps, (expression){product}, error);
    }
    TRY(check_depth(plan, request, error));
    expression sum = {product, REDUCE_SUM, .has_axis = true, .as = dtype};
    return plan_dot_as_sum(plan, request, &steps, sum, error);
}
