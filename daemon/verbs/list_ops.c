/* list_ops: the table of operations, which is all that a client knows about them. */
#include "daemon/devices/device.h"
#include "daemon/memory.h"
#include "daemon/verbs/verbs.h"
#include "kernels/table.h"
#include "proto/array.h"

typedef struct op_view {
    Wire__Op shown;
    uint32_t dtypes[DTYPE_LAST];
    Wire__OpOption options[MAX_OP_OPTIONS], *listed[MAX_OP_OPTIONS];
} op_view;

static Wire__Op *describe(const op *row, op_view *view) {
    Wire__Op *out = &view->shown;
    wire__op__init(out);
    out->name = (char *)row->name;
    out->summary = (char *)row->summary;
    out->example = (char *)row->example;
    out->inputs = (char **)row->inputs;
    out->n_inputs = op_input_count(row);
    out->dtypes = view->dtypes;
    for (uint32_t dtype = GPUD_BOOL; dtype <= DTYPE_LAST; dtype++) {
        if (op_takes(row, (gpud_dtype)dtype)) {
            view->dtypes[out->n_dtypes++] = dtype;
        }
    }
    out->named_inputs = row->named_inputs;
    out->options = view->listed;
    out->n_options = op_option_count(row);
    for (size_t i = 0; i < out->n_options; i++) {
        Wire__OpOption *option = view->listed[i] = &view->options[i];
        wire__op_option__init(option);
        option->name = (char *)row->options[i].name;
        option->value = (char *)row->options[i].value;
        option->summary = (char *)row->options[i].summary;
        option->required = row->options[i].required;
        option->positional = row->options[i].positional;
    }
    return out;
}

void verb_list_ops(call *from) {
    Wire__OpList list = WIRE__OP_LIST__INIT;
    list.n_ops = op_count();
    list.ops = NEW_ARRAY(Wire__Op *, list.n_ops);
    op_view *views = NEW_ARRAY(op_view, list.n_ops);
    for (size_t i = 0; i < list.n_ops; i++) {
        list.ops[i] = describe(op_at(i), &views[i]);
    }
    server *daemon = from->server;
    call_reply(from, REPLY_WITH(OPS, ops, &list));
    devices_stand_by(daemon); /* gpuctl asks this just before every job */
    free((void *)list.ops);
    free(views);
}
