/* list_ops: the table of operations, which is all that a client knows about them. */
#include "daemon/memory.h"
#include "daemon/verbs/verbs.h"
#include "kernels/table.h"
#include "proto/array.h"

typedef struct op_view {
    Wire__Op shown;
    uint32_t dtypes[DTYPE_LAST];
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
        if (row->dtypes & DTYPE_BIT(dtype)) {
            view->dtypes[out->n_dtypes++] = dtype;
        }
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
    call_reply(from, REPLY_WITH(OPS, ops, &list));
    free((void *)list.ops);
    free(views);
}
