/* The verbs that describe the daemon: devices and ops. */
#include <stdio.h>

#include "client/cli/json.h"
#include "client/cli/table.h"
#include "client/cli/verbs.h"
#include "proto/array.h"
#include "proto/text.h"
#include "proto/units.h"

typedef struct catalog {
    const session *session;
    table table;
    json_list list;
    size_t count;
} catalog;

static json_t *json_of_device(const gpud_device *device) {
    return json_pack("{si so so so so so sI sI si si si so}", "index", (int)device->index, "uuid",
                     json_text(device->uuid), "name", json_text(device->name), "backend",
                     json_text(device->backend), "state", json_text(device->state), "reason",
                     json_text_or_null(device->reason), "memory_total",
                     (json_int_t)device->memory_total, "memory_used",
                     (json_int_t)device->memory_used, "share_reserved",
                     0, /* ops take streams, and reserve no shares */
                     "streams", (int)device->streams, "jobs", (int)device->jobs, "worker_pid",
                     device->worker_pid != 0 ? json_integer(device->worker_pid) : json_null());
}

static void print_device(const gpud_device *device) {
    print_field("Device", "%u", device->index);
    print_field("Name", "%s", device->name);
    print_field("UUID", "%s", device->uuid);
    print_field("Backend", "%s", device->backend);
    print_field("State", "%s%s%s", device->state, device->reason[0] ? ": " : "", device->reason);
    print_field("Memory", "%s in use of %s", format_bytes(device->memory_used).text,
                format_bytes(device->memory_total).text);
    print_field("Jobs", "%u of at most %u", device->jobs, device->streams);
    if (device->worker_pid != 0) {
        print_field("Worker", "process %u", device->worker_pid);
    }
}

static void add_device(const gpud_device *device, void *context) {
    catalog *self = context;
    if (self->session->json) {
        json_list_add(&self->list, json_of_device(device));
    } else if (session_option(self->session, OPTION_VERBOSE) != NULL) {
        fputs(self->count++ > 0 ? "\n" : "", stdout);
        print_device(device);
    } else {
        table_add(&self->table, "%u", device->index);
        table_add(&self->table, "%s", device->name);
        table_add(&self->table, "%s", device->backend);
        table_add(&self->table, "%s", device->state);
        table_add(&self->table, "%u/%u", device->jobs, device->streams);
        table_add(&self->table, "%s / %s", format_bytes(device->memory_used).text,
                  format_bytes(device->memory_total).text);
        table_add(&self->table, "%s", device->reason);
    }
}

static void finish(catalog *self) {
    if (self->session->json) {
        json_list_finish(&self->list);
    } else if (self->count == 0) {
        table_finish(&self->table);
    }
}

gpud_code verb_devices(session *self, gpud_error *error) {
    static const column columns[] = {
        {"INDEX", .right = true},     {"NAME", .shrinks = true},
        {"BACKEND", .expendable = 2}, {"STATE", .is_state = true},
        {"JOBS", .right = true},      {"MEMORY", .right = true, .expendable = 1},
        {"REASON", .shrinks = true},
    };
    catalog list = {.session = self,
                    .table = {.columns = columns, .column_count = COUNT_OF(columns)}};
    TRY(gpud_list_devices(self->client, add_device, &list, error));
    finish(&list);
    return GPUD_OK;
}

static json_t *json_of_op(const gpud_op *op) {
    json_t *inputs = json_array();
    json_t *options = json_array();
    json_t *dtypes = json_array();
    for (size_t i = 0; i < op->input_count; i++) {
        json_array_append_new(inputs, json_text(op->inputs[i]));
    }
    for (size_t i = 0; i < op->option_count; i++) {
        const gpud_op_option *option = op->options[i];
        json_array_append_new(
            options, json_pack("{sb sb so so so}", "required", option->required, "positional",
                               option->positional, "name", json_text(option->name), "value",
                               json_text(option->value), "summary", json_text(option->summary)));
    }
    for (size_t i = 0; i < op->dtype_count; i++) {
        json_array_append_new(dtypes, json_text(gpud_dtype_name(op->dtypes[i])));
    }
    return json_pack("{so so so so so so}", "name", json_text(op->name), "summary",
                     json_text(op->summary), "inputs", inputs, "options", options, "dtypes", dtypes,
                     "example", json_text(op->example));
}

typedef struct word_list {
    char text[256];
} word_list;

static word_list list_inputs(const gpud_op *op) {
    word_list out = {""};
    if (op->named_inputs) {
        return (word_list){"NAME=INPUT..."};
    }
    for (size_t i = 0; i < op->input_count; i++) {
        text_append(out.text, sizeof out.text, "%s%s", i > 0 ? " " : "", op->inputs[i]);
    }
    return out;
}

static void describe_op(const gpud_op *op, void *context) {
    const session *self = context;
    if (self->json) {
        json_print(json_of_op(op));
        return;
    }
    char dtypes[256] = "";
    for (gpud_dtype each = GPUD_BOOL, i = 0; each <= DTYPE_LAST; each++) {
        if (i < op->dtype_count && op->dtypes[i] == each) {
            i++;
        } else {
            text_append(dtypes, sizeof dtypes, "%s%s", dtypes[0] ? ", " : " but ",
                        gpud_dtype_name(each));
        }
    }
    print_field(op->name, "%s", op->summary);
    print_field("Inputs", "%s",
                op->input_count > 0 || op->named_inputs ? list_inputs(op).text : "none");
    print_field("Types", "all%s", dtypes);
    for (size_t i = 0; i < op->option_count; i++) {
        const gpud_op_option *option = op->options[i];
        if (option->positional) {
            print_field("Argument", "%s  %s", option->value, option->summary);
        } else {
            print_field("Option", "--%s %s  %s%s", option->name, option->value, option->summary,
                        option->required ? " (required)" : "");
        }
    }
    print_field("Example", "%s", op->example);
}

static void add_op(const gpud_op *op, void *context) {
    catalog *self = context;
    if (self->session->json) {
        json_list_add(&self->list, json_of_op(op));
    } else {
        table_add(&self->table, "%s", op->name);
        table_add(&self->table, "%s", list_inputs(op).text);
        table_add(&self->table, "%s", op->summary);
    }
}

gpud_code verb_ops(session *self, gpud_error *error) {
    static const column columns[] = {
        {.title = "OP"}, {"INPUTS", .expendable = 1}, {"SUMMARY", .shrinks = true}};
    if (self->operand_count > 0) {
        return gpud_list_ops(self->client, self->operands[0], describe_op, self, error);
    }
    catalog list = {.session = self,
                    .table = {.columns = columns, .column_count = COUNT_OF(columns)}};
    TRY(gpud_list_ops(self->client, NULL, add_op, &list, error));
    finish(&list);
    return GPUD_OK;
}
