/* The planners of elementwise operations, reductions, and the operations that make arrays. */
#include "kernels/plans/plans.h"
#include "proto/units.h"

static term input(builder *steps, const op_plan *plan, size_t index) {
    return build_input(steps, index, plan->inputs[index].dtype);
}

gpud_code plan_copy(op_plan *plan, const op_request *request, gpud_error *error) {
    builder steps = builder_make(&plan->formula);
    return plan_broadcast_formula(plan, request, &steps, (expression){input(&steps, plan, 0)},
                                  error);
}

gpud_code plan_add(op_plan *plan, const op_request *request, gpud_error *error) {
    builder steps = builder_make(&plan->formula);
    term a = input(&steps, plan, 0);
    term sum = build_operator(&steps, "add", a, input(&steps, plan, 1));
    return plan_broadcast_formula(plan, request, &steps, (expression){sum}, error);
}

gpud_code plan_saxpy(op_plan *plan, const op_request *request, gpud_error *error) {
    term alpha;
    if (expression_parse_number(request->options[0], &alpha, error) != GPUD_OK) {
        return fail(error, GPUD_INVALID, "--alpha: %s", error->message);
    }
    builder steps = builder_make(&plan->formula);
    term scaled = build_operator(&steps, "multiply", alpha, input(&steps, plan, 0));
    term sum = build_operator(&steps, "add", scaled, input(&steps, plan, 1));
    return plan_broadcast_formula(plan, request, &steps, (expression){sum}, error);
}

gpud_code plan_eval(op_plan *plan, const op_request *request, gpud_error *error) {
    variable variables[MAX_INPUTS];
    for (size_t i = 0; i < plan->input_count; i++) {
        variables[i] = (variable){request->names[i], plan->inputs[i].dtype};
    }
    builder steps = builder_make(&plan->formula);
    expression parsed;
    TRY(expression_parse(&steps, request->options[0], variables, plan->input_count, &parsed,
                         error));
    for (size_t i = 0; i < plan->input_count; i++) {
        if (plan->formula.program.input_dtypes[i] == GPUD_DTYPE_NONE) {
            return fail(error, GPUD_INVALID, "the expression does not use %s; leave out %s=%s",
                        request->names[i], request->names[i], request->labels[i]);
        }
    }
    return plan_broadcast_formula(plan, request, &steps, parsed, error);
}

gpud_code plan_reduction(op_plan *plan, const op_request *request, gpud_error *error) {
    builder steps = builder_make(&plan->formula);
    expression parsed = {input(&steps, plan, 0), (reduction)plan->op->variant};
    const char *axis = request->options[0];
    if (axis != NULL) {
        uint64_t distance = 0;
        if (parse_count(axis + (axis[0] == '-'), 0, INT32_MAX, &distance, NULL) != GPUD_OK) {
            return fail(error, GPUD_INVALID, "--axis: '%s' is not one whole number", axis);
        }
        parsed.has_axis = true;
        parsed.axis = axis[0] == '-' ? -(int64_t)distance : (int64_t)distance;
    }
    return plan_broadcast_formula(plan, request, &steps, parsed, error);
}

static gpud_code read_made_type(const op_request *request, gpud_array_type *type,
                                gpud_error *error) {
    const char *dtype = request->options[1];
    type->dtype = dtype != NULL ? gpud_dtype_parse(dtype) : GPUD_FLOAT32;
    if (type->dtype == GPUD_DTYPE_NONE) {
        return fail(error, GPUD_INVALID,
                    "--dtype: '%s' is not an element type, such as float32 or int64", dtype);
    }
    TRY(array_parse_shape(request->options[0], type, error));
    return array_check(type, error);
}

gpud_code plan_arange(op_plan *plan, const op_request *request, gpud_error *error) {
    gpud_array_type type;
    TRY(read_made_type(request, &type, error));
    builder steps = builder_make(&plan->formula);
    term value = build_cast(&steps, build_index(&steps), type.dtype);
    return plan_formula(plan, &steps, (expression){value}, &type, NULL, error);
}

/* One word of the stream: its top bits, as many as the type has digits for, or its low bits. */
static term random_value(builder *steps, term place, uint64_t seed, gpud_dtype dtype) {
    static const int digits[] = {[1] = 1, [2] = 11, [4] = 24, [8] = 53};
    term word = build_operator(steps, "philox", place, term_unsigned(seed));
    if (dtype_is_whole(dtype) && dtype != GPUD_BOOL) {
        return build_cast(steps, word, dtype);
    }
    int bits = digits[gpud_dtype_size(dtype)];
    term top =
        build_cast(steps, build_operator(steps, "right_shift", word, term_whole(64 - bits)), dtype);
    return dtype == GPUD_BOOL ? top
                              : build_operator(steps, "multiply", top, term_real(ldexp(1, -bits)));
}

gpud_code plan_random(op_plan *plan, const op_request *request, gpud_error *error) {
    gpud_array_type type;
    uint64_t seed = 0;
    TRY(read_made_type(request, &type, error));
    if (request->options[2] != NULL &&
        parse_count(request->options[2], 0, UINT64_MAX, &seed, error) != GPUD_OK) {
        return fail(error, GPUD_INVALID, "--seed: %s", error->message);
    }
    builder steps = builder_make(&plan->formula);
    gpud_dtype part = dtype_as_real(type.dtype);
    term place = build_index(&steps);
    place = part != type.dtype ? build_operator(&steps, "add", place, place) : place;
    term value = random_value(&steps, place, seed, part);
    if (part != type.dtype) {
        term i = {GPUD_COMPLEX128, .constant = true, .weak = true, .value.C = {0, 1}};
        term next =
            random_value(&steps, build_operator(&steps, "add", place, term_whole(1)), seed, part);
        value = build_operator(&steps, "add", value, build_operator(&steps, "multiply", next, i));
    }
    return plan_formula(plan, &steps, (expression){value}, &type, NULL, error);
}
