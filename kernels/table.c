/* The table of operations, and the checks that all of them share. */
#include "kernels/table.h"

#include <stdio.h>

#include "proto/array.h"
#include "proto/text.h"

#define DTYPES_COMMON                                                                              \
    (DTYPE_BIT(GPUD_FLOAT32) | DTYPE_BIT(GPUD_FLOAT64) | DTYPE_BIT(GPUD_INT32) |                   \
     DTYPE_BIT(GPUD_INT64))

static gpud_code plan_same_type(op_plan *plan, gpud_error *error) {
    const gpud_array_type *first = &plan->inputs[0];
    for (size_t i = 1; i < plan->input_count; i++) {
        if (!array_same_type(first, &plan->inputs[i])) {
            return fail(error, GPUD_INVALID,
                        "the operands differ: %s is %s, but %s is %s; %s needs the same type and "
                        "shape in each",
                        plan->labels[0], array_describe(first).text, plan->labels[i],
                        array_describe(&plan->inputs[i]).text, plan->op->name);
        }
    }
    plan->outputs[0] = *first;
    plan->output_count = 1;
    return GPUD_OK;
}

static const op ops[] = {
#define OP(op_name, implementation, ...) {.name = #op_name, __VA_ARGS__},
#include "kernels/ops.def"
#undef OP
};

size_t op_count(void) {
    return COUNT_OF(ops);
}

const op *op_at(size_t index) {
    return &ops[index];
}

size_t op_input_count(const op *row) {
    size_t count = 0;
    while (count < MAX_INPUTS && row->inputs[count] != NULL) {
        count++;
    }
    return count;
}

static gpud_code find_op(ProtobufCBinaryData name, op_plan *plan, gpud_error *error) {
    for (size_t i = 0; i < COUNT_OF(ops); i++) {
        if (bytes_equal(name, bytes_from_string(ops[i].name))) {
            plan->op = &ops[i];
            plan->op_index = i;
            return GPUD_OK;
        }
    }
    return fail(error, GPUD_NOT_FOUND, "there is no operation '%.*s'; 'gpuctl ops' lists them",
                BYTES_FOR_PRINTF(name));
}

static gpud_code read_input(const Wire__Input *input, op_plan *plan, size_t index,
                            gpud_error *error) {
    const op *row = plan->op;
    if (input->label.len > MAX_LABEL_BYTES) {
        return fail(error, GPUD_LIMIT, "an input's label is over %d bytes", MAX_LABEL_BYTES);
    }
    ProtobufCBinaryData label =
        input->label.len > 0 ? input->label : bytes_from_string(row->inputs[index]);
    snprintf(plan->labels[index], sizeof plan->labels[index], "%.*s", BYTES_FOR_PRINTF(label));
    TRY(array_from_wire(input->type, &plan->inputs[index], error));

    gpud_dtype dtype = plan->inputs[index].dtype;
    if (row->dtypes & DTYPE_BIT(dtype)) {
        return GPUD_OK;
    }
    char taken[160] = "";
    for (gpud_dtype each = GPUD_BOOL; each <= DTYPE_LAST; each++) {
        if (row->dtypes & DTYPE_BIT(each)) {
            text_append(taken, sizeof taken, "%s%s", taken[0] ? ", " : "", gpud_dtype_name(each));
        }
    }
    return fail(error, GPUD_INVALID, "%s is %s, which %s does not take; use one of %s",
                plan->labels[index], gpud_dtype_name(dtype), row->name, taken);
}

gpud_code op_make_plan(const Wire__Operation *request, op_plan *plan, gpud_error *error) {
    if (request == NULL) {
        return fail(error, GPUD_INVALID, "the request names no operation");
    }
    TRY(find_op(request->op, plan, error));
    const op *row = plan->op;
    plan->input_count = op_input_count(row);
    if (request->n_inputs != plan->input_count) {
        return fail(error, GPUD_INVALID, "%s takes %zu inputs, not %zu; for example: %s", row->name,
                    plan->input_count, request->n_inputs, row->example);
    }
    if (request->n_options > 0) {
        return fail(error, GPUD_INVALID, "%s has no option --%.*s; see 'gpuctl ops %s'", row->name,
                    BYTES_FOR_PRINTF(request->options[0]->name), row->name);
    }
    if (request->repeat > MAX_REPEAT) {
        return fail(error, GPUD_LIMIT, "a job repeats at most %d times, not %u", MAX_REPEAT,
                    request->repeat);
    }
    for (size_t i = 0; i < plan->input_count; i++) {
        TRY(read_input(request->inputs[i], plan, i, error));
    }
    return row->plan(plan, error);
}

uint64_t plan_element_bytes(const op_plan *plan) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < plan->input_count; i++) {
        bytes += gpud_dtype_size(plan->inputs[i].dtype);
    }
    for (size_t i = 0; i < plan->output_count; i++) {
        bytes += gpud_dtype_size(plan->outputs[i].dtype);
    }
    return bytes;
}

uint64_t plan_element_count(const op_plan *plan) {
    return array_count(&plan->outputs[0]);
}

uint64_t plan_memory_least(const op_plan *plan) {
    return CHUNK_GRAIN * plan_element_bytes(plan);
}

uint64_t plan_memory_wanted(const op_plan *plan) {
    uint64_t whole = round_up(plan_element_count(plan), CHUNK_GRAIN) * plan_element_bytes(plan);
    return max_u64(plan_memory_least(plan), min_u64(whole, PIPELINE_BYTES));
}
