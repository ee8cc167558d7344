/* The library knows nothing of any operation: it passes on names and values for the daemon to
 * check. */
#include "client/lib/request.h"

#include <stdlib.h>
#include <string.h>

#include "client/lib/options.h"
#include "proto/units.h"

typedef struct request_input {
    const gpud_array *array;
    char *name, *stored;
    uint64_t job;
} request_input;

struct gpud_request {
    char *op, *name, *store_as;
    bool verify;
    uint64_t repeat;
    request_input inputs[MAX_INPUTS];
    size_t input_count;
    struct {
        char *name, *value;
    } options[MAX_OPTIONS];
    size_t option_count;
};

static gpud_code replace_text(char **field, const char *text, gpud_error *error) {
    char *copy = strdup(text);
    if (copy == NULL) {
        return fail_no_memory(error);
    }
    free(*field);
    *field = copy;
    return GPUD_OK;
}

gpud_code gpud_request_create(const char *op, gpud_request **out, gpud_error *error) {
    *out = calloc(1, sizeof **out);
    if (*out == NULL || replace_text(&(*out)->op, op, error) != GPUD_OK) {
        free(*out);
        *out = NULL;
        return fail_no_memory(error);
    }
    return GPUD_OK;
}

void gpud_request_free(gpud_request *request) {
    if (request != NULL) {
        for (size_t i = 0; i < MAX_OPTIONS; i++) {
            free(request->options[i].name);
            free(request->options[i].value);
        }
        for (size_t i = 0; i < MAX_INPUTS; i++) {
            free(request->inputs[i].name);
            free(request->inputs[i].stored);
        }
        free(request->store_as);
        free(request->op);
        free(request->name);
        free(request);
    }
}

gpud_code gpud_request_add_named_input(gpud_request *request, const char *name,
                                       const gpud_array *input, const char *stored,
                                       gpud_error *error) {
    if (request->input_count == MAX_INPUTS) {
        return fail(error, GPUD_LIMIT, "a job has at most %d inputs", MAX_INPUTS);
    }
    request_input *added = &request->inputs[request->input_count];
    added->array = input;
    added->job = 0;
    stored = input == NULL && stored != NULL ? stored : "";
    bool is_array = stored[0] == '@' && stored[1] != '\0';
    if (input == NULL && !is_array &&
        (strncmp(stored, "job:", 4) != 0 ||
         parse_count(stored + 4, 1, INT64_MAX, &added->job, NULL) != GPUD_OK)) {
        return fail(error, GPUD_INVALID,
                    "'%s' is not a stored array; write it like @NAME or job:17", stored);
    }
    TRY(replace_text(&added->name, name != NULL ? name : "", error));
    TRY(replace_text(&added->stored, stored, error));
    request->input_count++;
    return GPUD_OK;
}

gpud_code gpud_request_add_input(gpud_request *request, const gpud_array *input,
                                 gpud_error *error) {
    return gpud_request_add_named_input(request, NULL, input, NULL, error);
}

static gpud_code set_own_option(gpud_request *self, const char *name, const char *value,
                                gpud_error *error) {
    size_t i = 0;
    while (i < self->option_count && strcmp(self->options[i].name, name) != 0) {
        i++;
    }
    if (i == MAX_OPTIONS) {
        return fail(error, GPUD_LIMIT, "a job has at most %d options", MAX_OPTIONS);
    }
    TRY(replace_text(&self->options[i].name, name, error));
    TRY(replace_text(&self->options[i].value, value, error));
    self->option_count = max_u64(self->option_count, i + 1);
    return GPUD_OK;
}

gpud_code gpud_request_set(gpud_request *request, const char *name, const char *value,
                           gpud_error *error) {
    if (value == NULL) {
        return GPUD_OK;
    }
    if (strcmp(name, "job-name") == 0) {
        return replace_text(&request->name, value, error);
    }
    if (strcmp(name, "store-as") == 0) {
        return value[0] != '\0' ? replace_text(&request->store_as, value, error)
                                : fail(error, GPUD_INVALID, "an array needs a name, as in @result");
    }
    if (strcmp(name, "verify") == 0) {
        return options_parse_flag(name, value, &request->verify, error);
    }
    if (strcmp(name, "repeat") != 0) {
        return set_own_option(request, name, value, error);
    }
    uint64_t repeat = 0;
    if (parse_count(value, 1, MAX_REPEAT, &repeat, error) != GPUD_OK) {
        return fail(error, GPUD_INVALID, "--repeat: %s", error->message);
    }
    request->repeat = repeat;
    return GPUD_OK;
}

static gpud_code add_input(request_message *self, const request_input *given, gpud_error *error) {
    const gpud_array *array = given->array;
    size_t index = self->operation.n_inputs++;
    Wire__Input *input = self->input_list[index] = &self->inputs[index];
    wire__input__init(input);
    input->name = bytes_from_string(given->name);
    if (array == NULL) {
        input->label = bytes_from_string(given->stored);
        input->array = bytes_from_string(given->job == 0 ? given->stored + 1 : NULL);
        input->job = given->job;
        return GPUD_OK;
    }
    self->types[index] = array_to_wire(&array->type);
    input->type = &self->types[index];
    input->label = bytes_from_string(array->label);

    uint64_t bytes = array_bytes(&array->type);
    if (bytes > MAX_INLINE_BYTES) {
        self->arrays.inputs[index] = array;
        self->arrays.bytes += bytes;
        return GPUD_OK;
    }
    Wire__Payload *payload = &self->payloads[index];
    wire__payload__init(payload);
    self->payload_list[self->job.n_inline_inputs++] = payload;
    payload->index = (uint32_t)index;
    payload->data = (ProtobufCBinaryData){bytes, malloc(bytes + 1)};
    return payload->data.data != NULL ? gpud_array_read(array, 0, payload->data.data, bytes, error)
                                      : fail_no_memory(error);
}

gpud_code request_message_build(request_message *self, const gpud_request *request,
                                gpud_error *error) {
    wire__job_request__init(&self->job);
    wire__operation__init(&self->operation);
    self->arrays = (cargo){0};
    self->job.name = bytes_from_string(request->name);
    self->job.operation = &self->operation;
    self->job.inline_inputs = self->payload_list;
    self->operation.op = bytes_from_string(request->op);
    self->operation.store_as = bytes_from_string(request->store_as);
    self->operation.verify = request->verify;
    self->operation.repeat = (uint32_t)request->repeat;
    self->operation.inputs = self->input_list;
    self->operation.options = self->option_list;
    self->operation.n_options = request->option_count;
    for (size_t i = 0; i < request->option_count; i++) {
        self->option_list[i] = &self->options[i];
        wire__option__init(&self->options[i]);
        self->options[i].name = bytes_from_string(request->options[i].name);
        self->options[i].value = bytes_from_string(request->options[i].value);
    }
    for (size_t i = 0; i < request->input_count; i++) {
        TRY(add_input(self, &request->inputs[i], error));
    }
    return GPUD_OK;
}

void request_message_clear(request_message *self) {
    for (size_t i = 0; i < self->job.n_inline_inputs; i++) {
        free(self->payload_list[i]->data.data);
    }
}
