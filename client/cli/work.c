/* What gpuctl knows of an operation, it learns from the daemon's table. */
#include "client/cli/work.h"

#include <stdio.h>
#include <string.h>

#include "client/cli/destination.h"
#include "proto/array.h"

typedef struct op_facts {
    const session *session;
    size_t input_count;
    bool named_inputs;
    bool makes_array; /* --shape and --dtype are then its own options */
    char example[256];
    char positional[32];         /* the option that its first word is, if any */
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
    facts->named_inputs = op->named_inputs;
    facts->makes_array = has_option(op, "shape");
    snprintf(facts->example, sizeof facts->example, "%s", op->example);
    if (op->option_count > 0 && op->options[0]->positional) {
        snprintf(facts->positional, sizeof facts->positional, "%s", op->options[0]->name);
    }
    for (size_t i = given->option_count; i-- > 0;) {
        if (given->options[i].id == OPTION_OTHER && !has_option(op, given->options[i].name)) {
            facts->foreign = &given->options[i];
        }
    }
}

static gpud_code set_options(const session *self, const op_facts *facts, gpud_request *request,
                             gpud_error *error) {
    for (size_t i = 0; i < self->arguments.option_count; i++) {
        const given_option *option = &self->arguments.options[i];
        if (option->value == NULL) {
            return fail(error, GPUD_INVALID, "--%s needs a value", option->name);
        }
        if (option->id == OPTION_OTHER || option->id == OPTION_JOB_NAME ||
            option->id == OPTION_VERIFY || option->id == OPTION_REPEAT ||
            (facts->makes_array && (option->id == OPTION_SHAPE || option->id == OPTION_DTYPE))) {
            TRY(gpud_request_set(request, option->name, option->value, error));
        }
    }
    return gpud_request_set(request, "store-as", destination_array(self), error);
}

static bool is_stored(const char *path) {
    return path[0] == '@' || strncmp(path, "job:", 4) == 0;
}

/* The value for one input, of an option that is given once for all or once for each. */
static gpud_code value_for(const session *self, option_id id, size_t index, size_t inputs,
                           const char **value, gpud_error *error) {
    size_t count = arguments_count(&self->arguments, id);
    if (count > 1 && count != inputs) {
        return fail(
            error, GPUD_INVALID,
            "--%s is given %zu times for %zu input%s; give it once for all, or once for each",
            option_specs[id].name, count, inputs, inputs == 1 ? "" : "s");
    }
    *value = arguments_get_nth(&self->arguments, id, count > 1 ? index : 0);
    return GPUD_OK;
}

static gpud_code open_input(const session *self, work *job, size_t index, bool halved,
                            gpud_error *error) {
    const char *path = job->paths[index];
    gpud_array **out = &job->inputs[index];
    static const option_id passed[] = {OPTION_IN_FORMAT,    OPTION_DTYPE,   OPTION_SHAPE,
                                       OPTION_DELIMITER,    OPTION_DECIMAL, OPTION_SKIP_ROWS,
                                       OPTION_INDEX_COLUMN, OPTION_MISSING};
    const char *options[(2 * COUNT_OF(passed)) + 1] = {NULL};
    for (size_t i = index + 1; i < job->count; i++) {
        if (strcmp(path, "-") == 0 && strcmp(job->paths[i], "-") == 0) {
            return fail(error, GPUD_INVALID,
                        "only one input can be stdin; give the other as a file");
        }
    }
    for (size_t i = 0; i < COUNT_OF(passed); i++) {
        options[2 * i] = passed[i] == OPTION_IN_FORMAT ? "format" : option_specs[passed[i]].name;
        TRY(value_for(self, passed[i], index, job->count, &options[(2 * i) + 1], error));
    }
    if (is_stored(path)) {
        return GPUD_OK;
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
        size_t end = count > 1 ? i + 1 : job->count;
        bool heeded = i == end;
        for (size_t input = i; input < end; input++) {
            heeded = heeded || (job->inputs[input] != NULL &&
                                agrees(gpud_array_get_type(job->inputs[input]), id, value));
        }
        if (!heeded && job->inputs[i] == NULL) {
            return fail(error, GPUD_INVALID, "%s has its own type and shape; leave out --%s",
                        job->paths[i], option_specs[id].name);
        }
        if (!heeded) {
            return fail(error, GPUD_INVALID,
                        "%s holds %s, which --%s %s cannot change; leave it out%s", job->paths[i],
                        array_describe(gpud_array_get_type(job->inputs[i])).text,
                        option_specs[id].name, value,
                        id == OPTION_DTYPE ? ", or cast the result with --out-dtype" : "");
        }
    }
    return GPUD_OK;
}

static gpud_code open_inputs(session *self, work *job, bool halved, gpud_error *error) {
    for (size_t i = 0; i < job->count; i++) {
        TRY(open_input(self, job, i, halved, error));
    }
    if (job->count > 0) {
        TRY(check_heeded(self, job, OPTION_DTYPE, error));
        TRY(check_heeded(self, job, OPTION_SHAPE, error));
    }
    for (size_t i = 0; i < MAX_INPUTS; i++) {
        if (job->inputs[i] != NULL) {
            session_say_notes(self, job->inputs[i]);
        }
    }
    return GPUD_OK;
}

gpud_code work_open_one(session *self, const char *path, work *out, gpud_error *error) {
    *out = (work){.count = 1, .paths = {path}};
    return open_inputs(self, out, false, error);
}

/* Cuts each NAME=INPUT in two. */
static gpud_code read_words(char *const *words, const op_facts *facts, work *job,
                            gpud_error *error) {
    for (size_t i = 0; i < job->count; i++) {
        char *equals = facts->named_inputs ? strchr(words[i], '=') : NULL;
        if (facts->named_inputs && equals == NULL) {
            return fail(error, GPUD_INVALID,
                        "'%s' is not NAME=INPUT; quote the expression, as in: %s", words[i],
                        facts->example);
        }
        job->paths[i] = equals != NULL ? equals + 1 : words[i];
        if (equals != NULL) {
            *equals = '\0';
        }
    }
    return GPUD_OK;
}

static gpud_code check_count(const char *op, const op_facts *facts, size_t given, bool halved,
                             gpud_error *error) {
    if (given > MAX_INPUTS) {
        return fail(error, GPUD_LIMIT, "a job has at most %d inputs", MAX_INPUTS);
    }
    if (!halved && !facts->named_inputs && given != facts->input_count) {
        return fail(error, GPUD_INVALID, "%s takes %zu input%s, not %zu; for example: %s", op,
                    facts->input_count, facts->input_count == 1 ? "" : "s", given, facts->example);
    }
    return GPUD_OK;
}

gpud_code work_prepare(session *self, work *out, gpud_error *error) {
    const char *op = self->operands[0];
    op_facts facts = {.session = self};
    *out = (work){0};
    TRY(gpud_list_ops(self->client, op, learn, &facts, error));
    if (facts.foreign != NULL) {
        return fail(error, GPUD_INVALID,
                    "there is no option --%s; see 'gpuctl %s --help' and 'gpuctl ops %s'",
                    facts.foreign->name, self->arguments.words[0], op);
    }
    size_t first = facts.positional[0] != '\0' ? 2 : 1;
    if (self->operand_count < first) {
        return fail(error, GPUD_INVALID, "%s needs its %s; for example: %s", op, facts.positional,
                    facts.example);
    }
    char *const *words = self->operands + first;
    size_t given = self->operand_count - first;
    bool halved = given == 1 && facts.input_count == 2 && !is_stored(words[0]);
    TRY(check_count(op, &facts, given, halved, error));
    out->count = given;
    TRY(read_words(words, &facts, out, error));
    TRY(gpud_request_create(op, &out->request, error));
    TRY(gpud_request_set(out->request, facts.positional, first > 1 ? self->operands[1] : NULL,
                         error));
    TRY(set_options(self, &facts, out->request, error));
    TRY(open_inputs(self, out, halved, error));
    for (size_t i = 0; i < given + halved; i++) {
        TRY(gpud_request_add_named_input(out->request, facts.named_inputs ? words[i] : NULL,
                                         out->inputs[i], out->paths[i], error));
    }
    return GPUD_OK;
}

void work_clear(work *self) {
    gpud_request_free(self->request);
    for (size_t i = 0; i < MAX_INPUTS; i++) {
        gpud_array_free(self->inputs[i]);
    }
}
