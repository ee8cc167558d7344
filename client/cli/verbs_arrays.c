/* The verbs for what the daemon stores: put, get, arrays and rm. */
#include <inttypes.h>
#include <string.h>

#include "client/cli/destination.h"
#include "client/cli/job_display.h"
#include "client/cli/verbs.h"
#include "client/cli/work.h"
#include "proto/array.h"
#include "proto/units.h"

/* The @ may be left out where only a name can stand. */
static const char *bare(const char *name) {
    return name + (name[0] == '@');
}

gpud_code verb_put(session *self, gpud_error *error) {
    work input;
    gpud_code code = work_open_one(self, self->operands[1], &input, error);
    if (code == GPUD_OK) {
        code =
            gpud_put(self->client, bare(self->operands[0]), input.inputs[0], input.paths[0], error);
    }
    work_clear(&input);
    return code;
}

gpud_code verb_get(session *self, gpud_error *error) {
    gpud_output *output = NULL;
    gpud_code code = destination_open(self, &output, error);
    if (code == GPUD_OK) {
        session_defer_signals(self);
        code = gpud_get(self->client, bare(self->operands[0]), output, error);
    }
    if (code == GPUD_OK) {
        destination_say_notes(self, output, NULL, false);
        code = destination_print(self, output, NULL, error);
    }
    gpud_output_free(output);
    return code;
}

static void add_to_json(const gpud_named_array *array, void *context) {
    json_t *out = json_pack("{so}", "name", json_text(array->name));
    json_object_update_new(out, json_of_type(array->type));
    json_object_update_new(
        out, json_pack("{sI so so so so}", "bytes", (json_int_t)array_bytes(array->type), "state",
                       json_text(array->state), "devices",
                       json_of_devices(array->devices, array->device_count), "job",
                       array->job != 0 ? json_integer((json_int_t)array->job) : json_null(),
                       "created_at", json_time(array->created_at)));
    json_list_add(context, out);
}

static void add_to_table(const gpud_named_array *array, void *context) {
    table_add(context, "@%s", array->name);
    table_add(context, "%s", array_describe(array->type).text);
    table_add(context, "%s", format_bytes(array_bytes(array->type)).text);
    table_add(context, "%s", array->state);
    table_add(context, "%s", format_device_list(array->devices, array->device_count).text);
    table_add(context, "%s", format_time(array->created_at, true).text);
}

gpud_code verb_arrays(session *self, gpud_error *error) {
    static const column columns[] = {
        {"NAME", .shrinks = true},
        {"TYPE", .shrinks = true},
        {"SIZE", .right = true, .expendable = 1},
        {"STATE", .is_state = true},
        {"DEVICE", .right = true},
        {"CREATED", .expendable = 2},
    };
    if (self->json) {
        json_list list = {0};
        TRY(gpud_list_arrays(self->client, add_to_json, &list, error));
        json_list_finish(&list);
    } else {
        table rows = {.columns = columns, .column_count = COUNT_OF(columns)};
        TRY(gpud_list_arrays(self->client, add_to_table, &rows, error));
        table_finish(&rows);
    }
    return GPUD_OK;
}

static gpud_code remove_one(const session *self, const char *word, gpud_error *error) {
    uint64_t id = 0;
    if (strncmp(word, "job:", 4) != 0) {
        return gpud_remove_array(self->client, bare(word), error);
    }
    TRY(parse_job_id(word, &id, error));
    return gpud_remove_result(self->client, id, error);
}

gpud_code verb_remove(session *self, gpud_error *error) {
    for (size_t i = 0; i < self->operand_count; i++) {
        gpud_code code = remove_one(self, self->operands[i], error);
        if (code == GPUD_UNREACHABLE) {
            return code;
        }
        if (code != GPUD_OK) {
            session_report(self, error);
        }
    }
    return GPUD_OK;
}
