/* The table of operations, and the checks that all of them share. */
#include "kernels/table.h"

#include <ctype.h>
#include <stdio.h>

#include "kernels/formula/parse.h"
#include "kernels/formula/tiling.h"
#include "kernels/plans/plans.h"
#include "proto/array.h"

#define MAX_INPUT_NAME_BYTES 32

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

size_t op_option_count(const op *row) {
    size_t count = 0;
    while (count < MAX_OP_OPTIONS && row->options[count].name != NULL) {
        count++;
    }
    return count;
}

bool op_takes(const op *row, gpud_dtype dtype) {
    return !row->real_only || dtype_kind(dtype) != 'c';
}

/* The request's words, as strings. */
typedef struct request_text {
    op_request request;
    char options[MAX_OP_OPTIONS][MAX_EXPRESSION_BYTES + 1];
    char labels[MAX_INPUTS][MAX_LABEL_BYTES + 1];
    char names[MAX_INPUTS][MAX_INPUT_NAME_BYTES + 1];
} request_text;

static gpud_code copy_text(ProtobufCBinaryData bytes, const char *what, char *out, size_t size,
                           gpud_error *error) {
    if (bytes.len >= size ||
        (size_t)snprintf(out, size, "%.*s", BYTES_FOR_PRINTF(bytes)) != bytes.len) {
        return fail(error, GPUD_LIMIT, "%s has at most %zu bytes, and no NUL", what, size - 1);
    }
    return GPUD_OK;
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

static gpud_code read_options(const Wire__Operation *request, const op *row, request_text *text,
                              gpud_error *error) {
    size_t count = op_option_count(row);
    for (size_t given = 0; given < request->n_options; given++) {
        const Wire__Option *option = request->options[given];
        size_t i = 0;
        while (i < count && !bytes_equal(option->name, bytes_from_string(row->options[i].name))) {
            i++;
        }
        if (i == count || text->request.options[i] != NULL) {
            return fail(error, GPUD_INVALID,
                        "%s has no option --%.*s, or has it twice; see 'gpuctl ops %s'", row->name,
                        BYTES_FOR_PRINTF(option->name), row->name);
        }
        TRY(copy_text(option->value, row->options[i].name, text->options[i],
                      sizeof text->options[i], error));
        text->request.options[i] = text->options[i];
    }
    for (size_t i = 0; i < count; i++) {
        if (row->options[i].required && text->request.options[i] == NULL) {
            return fail(error, GPUD_INVALID, "%s needs --%s %s; for example: %s", row->name,
                        row->options[i].name, row->options[i].value, row->example);
        }
    }
    return GPUD_OK;
}

static gpud_code check_name(const request_text *text, size_t index, gpud_error *error) {
    const char *name = text->names[index];
    bool valid = name[0] != '\0' && !isdigit((unsigned char)name[0]);
    for (const char *at = name; *at != '\0'; at++) {
        valid = valid && (isalnum((unsigned char)*at) || *at == '_');
    }
    for (size_t i = 0; i < index; i++) {
        valid = valid && strcmp(text->names[i], name) != 0;
    }
    return valid ? GPUD_OK
                 : fail(error, GPUD_INVALID,
                        "'%s' cannot name an input: each needs its own name of letters and digits, "
                        "as in a=%s",
                        name, text->labels[index]);
}

static gpud_code read_input(const Wire__Input *input, op_plan *plan, size_t index,
                            request_text *text, gpud_error *error) {
    const op *row = plan->op;
    char *label = text->labels[index];
    char *name = text->names[index];
    TRY(copy_text(input->label, "an input's label", label, sizeof text->labels[index], error));
    TRY(copy_text(input->name, "an input's name", name, sizeof text->names[index], error));
    if (row->named_inputs) {
        TRY(check_name(text, index, error));
    } else if (name[0] != '\0') {
        return fail(error, GPUD_INVALID, "the inputs of %s have no names", row->name);
    }
    text->request.names[index] = row->named_inputs ? name : row->inputs[index];
    text->request.labels[index] = label[0] != '\0' ? label : text->request.names[index];
    TRY(array_from_wire(input->type, &plan->inputs[index], error));
    if (!op_takes(row, plan->inputs[index].dtype)) {
        return fail(error, GPUD_INVALID, "%s is %s, and %s takes only real numbers",
                    text->request.labels[index], gpud_dtype_name(plan->inputs[index].dtype),
                    row->name);
    }
    return GPUD_OK;
}

gpud_code op_make_plan(const Wire__Operation *request, op_plan *plan, gpud_error *error) {
    if (request == NULL) {
        return fail(error, GPUD_INVALID, "the request names no operation");
    }
    TRY(find_op(request->op, plan, error));
    const op *row = plan->op;
    plan->input_count =
        row->named_inputs ? min_u64(request->n_inputs, MAX_INPUTS) : op_input_count(row);
    if (request->n_inputs != plan->input_count) {
        return fail(error, GPUD_INVALID, "%s takes %zu inputs, not %zu; for example: %s", row->name,
                    plan->input_count, request->n_inputs, row->example);
    }
    if (request->repeat > MAX_REPEAT) {
        return fail(error, GPUD_LIMIT, "a job repeats at most %d times, not %u", MAX_REPEAT,
                    request->repeat);
    }
    request_text text;
    text.request = (op_request){0};
    TRY(read_options(request, row, &text, error));
    for (size_t i = 0; i < plan->input_count; i++) {
        TRY(read_input(request->inputs[i], plan, i, &text, error));
    }
    plan->is_formula = plan->needs_range = plan->terms_are_products = false;
    plan->scratch_bytes = plan->terms = 0;
    plan->tolerance = 0;
    TRY(row->plan(plan, &text.request, error));
    return array_check(&plan->output, error);
}

plan_memory plan_measure(const op_plan *plan) {
    uint64_t whole =
        plan->scratch_bytes + round_up(array_bytes(&plan->output) + 1, ARRAY_ALIGNMENT);
    for (size_t i = 0; i < plan->input_count; i++) {
        whole += round_up(array_bytes(&plan->inputs[i]) + 1, ARRAY_ALIGNMENT);
    }
    if (!plan->is_formula) {
        return (plan_memory){whole, whole, whole, true};
    }
    /* In tiles, a broadcast input is fetched again and again, partial results go through the host,
     * and a histogram's data is fetched twice. */
    const program *steps = &plan->formula.program;
    bool prefers_whole = steps->rank > 1 || steps->reduction == REDUCE_HISTOGRAM;
    uint64_t least = tiling_make(&plan->formula, 0).bytes;
    /* One launch may do work in proportion to its memory, which bounds its time, but no more. */
    if (formula_count(&plan->formula) > max_u64(MOST_TILE_ELEMENTS, 4 * whole)) {
        return (plan_memory){UINT64_MAX, least, max_u64(least, PIPELINE_BYTES), false};
    }
    uint64_t wanted = prefers_whole
                          ? whole
                          : min_u64(tiling_make(&plan->formula, UINT64_MAX).bytes, PIPELINE_BYTES);
    return (plan_memory){whole, least, max_u64(least, wanted), prefers_whole};
}
