/* Broadcasting, and the shape and type of a formula's result. */
#include <inttypes.h>

#include "kernels/formula/tiling.h"
#include "kernels/plans/plans.h"

double tolerance_of(gpud_dtype dtype, double roundings) {
    static const double by_size[] = {[2] = 0x1p-11, [4] = 0x1p-24, [8] = 0x1p-53};
    return dtype_is_whole(dtype) ? 0 : roundings * by_size[gpud_dtype_size(dtype_as_real(dtype))];
}

/* Shapes line up at their last axes. */
static uint64_t length_at(const gpud_array_type *array, uint32_t rank, uint32_t axis) {
    return axis + array->rank >= rank ? array->shape[axis + array->rank - rank] : 1;
}

gpud_code broadcast(const op_plan *plan, const op_request *request, const gpud_array_type *shapes,
                    gpud_array_type *space, gpud_error *error) {
    *space = (gpud_array_type){.dtype = GPUD_BOOL};
    for (size_t i = 0; i < plan->input_count; i++) {
        space->rank = shapes[i].rank > space->rank ? shapes[i].rank : space->rank;
    }
    for (uint32_t axis = 0; axis < space->rank; axis++) {
        space->shape[axis] = 1;
        for (size_t i = 0, first = 0; i < plan->input_count; i++) {
            uint64_t length = length_at(&shapes[i], space->rank, axis);
            if (space->shape[axis] == 1) {
                space->shape[axis] = length;
                first = i;
            } else if (length != 1 && length != space->shape[axis]) {
                return fail(
                    error, GPUD_INVALID,
                    "the operands differ: %s is %s, but %s is %s; each axis must match or be 1",
                    request->labels[first], array_describe(&plan->inputs[first]).text,
                    request->labels[i], array_describe(&plan->inputs[i]).text);
            }
        }
    }
    return array_check(space, error);
}

gpud_code merge_axes(const gpud_array_type *space, const gpud_array_type *shapes, size_t count,
                     uint32_t from, uint32_t to, merged_space *out, gpud_error *error) {
    *out = (merged_space){0};
    uint32_t last_manner = UINT32_MAX;
    for (uint32_t axis = 0; axis < space->rank; axis++) {
        uint32_t zone = (uint32_t)(axis >= from) + (axis >= to); /* before, within, after */
        uint32_t manner = zone << MAX_INPUTS;
        for (size_t i = 0; i < count; i++) {
            manner |= (uint32_t)(length_at(&shapes[i], space->rank, axis) != 1) << i;
        }
        if (space->shape[axis] == 1) {
            continue;
        }
        if (manner != last_manner) {
            if (out->rank == MAX_AXES) {
                return fail(error, GPUD_LIMIT, "the operands broadcast in over %d different ways",
                            MAX_AXES);
            }
            for (size_t i = 0; i < count; i++) {
                out->axes[i] |= (uint16_t)(((manner >> i) & 1U) << out->rank);
            }
            out->shape[out->rank++] = 1;
            out->reduce_from += zone == 0;
            out->reduce_to += zone <= 1;
            last_manner = manner;
        }
        out->shape[out->rank - 1] *= space->shape[axis];
    }
    if (out->rank == 0) {
        out->shape[0] = out->rank = out->reduce_from = out->reduce_to = 1;
    }
    return GPUD_OK;
}

static gpud_code find_reduced_axes(expression parsed, uint32_t rank, uint32_t *from, uint32_t *to,
                                   gpud_error *error) {
    *from = parsed.reduction == REDUCE_NONE ? rank : 0;
    *to = rank;
    if (parsed.has_axis && rank == 0 && parsed.reduction == REDUCE_MEAN) { /* NumPy's exception */
        return fail(error, GPUD_INVALID, "a single number has no axis; leave the axis out");
    }
    int64_t limit = rank > 0 ? rank : 1;
    if (parsed.has_axis && (parsed.axis < -limit || parsed.axis >= limit)) {
        return fail(error, GPUD_INVALID,
                    "there is no axis %" PRId64 " in %u dimension%s; use %" PRId64 " to %" PRId64,
                    parsed.axis, rank, rank == 1 ? "" : "s", -limit, limit - 1);
    }
    if (parsed.has_axis && rank > 0) {
        *from = (uint32_t)((parsed.axis + limit) % limit);
        *to = *from + 1;
    }
    return GPUD_OK;
}

static gpud_dtype type_of_reduction(builder *steps, expression *parsed) {
    gpud_dtype dtype = parsed->value.dtype;
    switch (parsed->reduction) {
    case REDUCE_SUM:
        return dtype_of_sum(dtype);
    case REDUCE_MEAN:
        parsed->value =
            build_cast(steps, parsed->value, dtype_is_whole(dtype) ? GPUD_FLOAT64 : dtype);
        return parsed->value.dtype;
    case REDUCE_ARGMIN:
    case REDUCE_ARGMAX:
    case REDUCE_HISTOGRAM:
        return GPUD_INT64;
    default:
        return dtype;
    }
}

static gpud_code lay_out(op_plan *plan, const gpud_array_type *space, const gpud_array_type *shapes,
                         uint32_t from, uint32_t to, gpud_error *error) {
    formula *target = &plan->formula;
    size_t count = shapes != NULL ? plan->input_count : 0;
    merged_space merged;
    TRY(merge_axes(space, shapes, count, from, to, &merged, error));
    target->program.input_count = (uint8_t)count;
    target->program.rank = (uint8_t)merged.rank;
    memcpy(target->program.input_axes, merged.axes, sizeof merged.axes);
    memcpy(target->shape, merged.shape, sizeof merged.shape);
    target->reduce_from = merged.reduce_from;
    target->reduce_to = merged.reduce_to;
    plan->is_formula = true;
    plan->scratch_bytes = formula_scratch_bytes(target, array_count(space) * 4);
    return GPUD_OK;
}

/* An empty result, or one that reduces nothing, is a constant that reads no input. */
static gpud_code plan_constant(op_plan *plan, reduction kind, gpud_error *error) {
    builder steps = builder_make(&plan->formula);
    term value = term_whole(0);
    if (kind == REDUCE_MEAN) {
        value = (term){GPUD_COMPLEX128, .constant = true, .value.C = {NAN, NAN}};
    }
    bool inexact = false;
    TRY(build_finish(&steps, build_cast(&steps, value, plan->output.dtype), &inexact, error));
    plan->needs_range = false;
    return lay_out(plan, &plan->output, NULL, plan->output.rank, plan->output.rank, error);
}

gpud_code plan_formula(op_plan *plan, builder *steps, expression parsed,
                       const gpud_array_type *space, const gpud_array_type *shapes,
                       gpud_error *error) {
    reduction kind = parsed.reduction;
    uint32_t from = 0;
    uint32_t to = 0;
    TRY(find_reduced_axes(parsed, space->rank, &from, &to, error));
    gpud_array_type *output = &plan->output;
    *output = (gpud_array_type){.dtype = type_of_reduction(steps, &parsed)};
    output->dtype = parsed.as != GPUD_DTYPE_NONE ? parsed.as : output->dtype;
    uint64_t terms = 1;
    for (uint32_t axis = 0; axis < space->rank; axis++) {
        if (axis < from || axis >= to) {
            output->shape[output->rank++] = space->shape[axis];
        } else {
            terms *= space->shape[axis];
        }
    }
    if (kind == REDUCE_HISTOGRAM) {
        output->shape[output->rank++] = plan->formula.bins.count;
    }
    bool inexact = false;
    TRY(build_finish(steps, parsed.value, &inexact, error));
    TRY(array_check(output, error));
    if (terms == 0 && kind >= REDUCE_MIN && kind <= REDUCE_ARGMAX) {
        return fail(error, GPUD_INVALID, "there is no least or greatest of no elements");
    }
    if (array_count(space) == 0) {
        return plan_constant(plan, kind, error);
    }
    plan->formula.program.reduction = (uint8_t)kind;
    plan->formula.program.result_dtype = (uint8_t)output->dtype;
    bool sums = kind == REDUCE_SUM || kind == REDUCE_MEAN;
    plan->terms = sums ? terms : 0;
    plan->tolerance = inexact || sums ? tolerance_of(output->dtype, 32) : 0;
    for (size_t i = 0; inexact && plan->tolerance > 0 && i < plan->formula.program.node_count;
         i++) {
        plan->tolerance =
            fmax(plan->tolerance, tolerance_of(plan->formula.program.nodes[i].dtype, 32));
    }
    return lay_out(plan, space, shapes, from, to, error);
}

gpud_code plan_broadcast_formula(op_plan *plan, const op_request *request, builder *steps,
                                 expression parsed, gpud_error *error) {
    gpud_array_type space;
    TRY(broadcast(plan, request, plan->inputs, &space, error));
    return plan_formula(plan, steps, parsed, &space, plan->inputs, error);
}
