/* What gpuctl knows of an operation, it learns from the daemon's table. */
#include "client/cli/work.h"

#include <stdio.h>
#include <string.h>

#include "proto/array.h"

typedef struct op_facts {
    const session *session;
    size_t input_count;
    char example[256];
    const given_option *foreign; /* an option that is neither gpuctl's nor the operation's */
} op_facts;

static bool has_option(const gpud_op *op, const char *name) {
    for (size_t i = 0; i < op->option_count; i++) {
        if (strcmp(op->options[i]->name, name) == 0) {
            return true;
        }
    }
    return false;
}

static void learn(const gpud_op *op, void *context) {
    op_facts *facts = context;
    const arguments *given = &facts->session->arguments;
    facts->input_count = op->input_count;
    snprintf(facts->example, sizeof facts->example, "%s", op->example);
    for (size_t i = given->option_count; i-- > 0;) {
        if (given->options[i].id == OPTION_OTHER && !has_option(op, given->options[i].name)) {
            facts->foreign = &given->options[i];
        }
    }
}

static gpud_code set_options(const session *self, gpud_request *request, gpud_error *error) {
    for (size_t i = 0; i < self->arguments.option_count; i++) {
        const given_option *option = &self->arguments.options[i];
        if (option->value == NULL) {
            return fail(error, GPUD_INVALID, "--%s needs a value", option->name);
        }
        if (option->id == OPTION_OTHER || option->id == OPTION_JOB_NAME ||
            option->id == OPTION_VERIFY || option->id == OPTION_REPEAT) {
            TRY(gpud_request_set(request, option->name, option->value, error));
        }
    }
    return GPUD_OK;
}

/* The value for one input, of an option that is given once for all or once for each. */
static gpud_code value_for(const session *self, option_id id, size_t index, const char **value,
                           gpud_error *error) {
    size_t count = arguments_count(&self->arguments, id);
    size_t inputs = self->operand_count - 1;
    if (count > 1 && count != inputs) {
        return fail(
            error, GPUD_INVALID,
            "--%s is given %zu times for %zu input%s; give it once for all, or once for each",
            option_specs[id].name, count, inputs, inputs == 1 ? "" : "s");
    }
    *value = arguments_get_nth(&self->arguments, id, count > 1 ? index : 0);
    return GPUD_OK;
}

static gpud_code check_path(const session *self, size_t index, gpud_error *error) {
    char *const *paths = self->operands + 1;
    const char *path = paths[index];
    if (path[0] == '@' || strncmp(path, "job:", 4) == 0) {
        return fail(error, GPUD_INVALID,
                    "stored arrays are not supported as inputs; write a file called %s as ./%s",
                    path, path);
    }
    for (size_t i = index + 1; i + 1 < self->operand_count; i++) {
        if (strcmp(path, "-") == 0 && strcmp(paths[i], "-") == 0) {
            return fail(error, GPUD_INVALID,
                        "only one input can be stdin; give the other as a file");
        }
    }
    return GPUD_OK;
}

static gpud_code open_input(const session *self, size_t index, bool halved, gpud_array **out,
                            gpud_error *error) {
    const char *path = self->operands[1 + index];
    static const option_id passed[] = {OPTION_IN_FORMAT,    OPTION_DTYPE,   OPTION_SHAPE,
                                       OPTION_DELIMITER,    OPTION_DECIMAL, OPTION_SKIP_ROWS,
                                       OPTION_INDEX_COLUMN, OPTION_MISSING};
    const char *options[(2 * COUNT_OF(passed)) + 1] = {NULL};
    TRY(check_path(self, index, error));
    for (size_t i = 0; i < COUNT_OF(passed); i++) {
        options[2 * i] = passed[i] == OPTION_IN_FORMAT ? "format" : option_specs[passed[i]].name;
        TRY(value_for(self, passed[i], index, &options[(2 * i) + 1], error));
    }
    return halved ? gpud_array_open_halves(path, options, out, error)
                  : gpud_array_open(path, options, out, error);
}

static bool agrees(const gpud_array_type *type, option_id id, const char *value) {
    gpud_array_type wanted;
    return id == OPTION_DTYPE ? gpud_dtype_parse(value) == type->dtype
                              : array_parse_shape(value, &wanted, NULL) == GPUD_OK &&
                                    array_same_shape(&wanted, type);
}

/* A file that describes itself passes over a --dtype or --shape that is meant for another input.
 * One that fits no input it was given for is a mistake. */
static gpud_code check_heeded(const session *self, const work *job, option_id id,
                              gpud_error *error) {
    size_t count = arguments_count(&self->arguments, id);
    for (size_t i = 0; i < count; i++) {
        const char *value = arguments_get_nth(&self->arguments, id, i);
        size_t end = count > 1 ? i + 1 : self->operand_count - 1;
        bool heeded = i == end;
        for (size_t input = i; input < end; input++) {
            heeded = heeded || agrees(gpud_array_get_type(job->inputs[input]), id, value);
        }
        if (!heeded) {
            return fail(
                error, GPUD_INVALID, "%s holds %s, which --%s %s cannot change; leave it out%s",
                self->operands[1 + i], array_describe(gpud_array_get_type(job->inputs[i])).text,
                option_specs[id].name, value,
                id == OPTION_DTYPE ? ", or cast the result with --out-dtype" : "");
        }
    }
    return GPUD_OK;
}

gpud_code work_prepare(session *self, work *out, gpud_error *error) {
    const char *op = self->operands[0];
    size_t given = self->operand_count - 1;
    op_facts facts = {.session = self};
    *out = (work){0};
    TRY(gpud_list_ops(self->client, op, learn, &facts, error));
    if (facts.foreign != NULL) {
        return fail(error, GPUD_INVALID,
                    "there is no option --%s; see 'gpuctl %s --help' and 'gpuctl ops %s'",
                    facts.foreign->name, self->arguments.words[0], op);
    }
    bool halved = given == 1 && facts.input_count == 2;
    if (!halved && (given != facts.input_count || given > MAX_INPUTS)) {
        return fail(error, GPUD_INVALID, "%s takes %zu inputs, not %zu; for example: %s", op,
                    facts.input_count, given, facts.example);
    }
    TRY(gpud_request_create(op, &out->request, error));
    TRY(set_options(self, out->request, error));
    for (size_t i = 0; i < given; i++) {
        TRY(open_input(self, i, halved, &out->inputs[i], error));
    }
    TRY(check_heeded(self, out, OPTION_DTYPE, error));
    TRY(check_heeded(self, out, OPTION_SHAPE, error));
    for (size_t i = 0; i < facts.input_count; i++) {
        session_say_notes(self, out->inputs[i]);
        TRY(gpud_request_add_input(out->request, out->inputs[i], error));
    }
    return GPUD_OK;
}

void work_clear(work *self) {
    gpud_request_free(self->request);
    for (size_t i = 0; i < MAX_INPUTS; i++) {
        gpud_array_free(self->inputs[i]);
    }
}
