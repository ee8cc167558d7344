/* describe_array, get, remove_array and list_arrays. Each sees only the caller's own arrays. */
#include "daemon/arrays/names.h"
#include "daemon/connections/download.h"
#include "daemon/jobs/inputs.h"
#include "daemon/memory.h"
#include "daemon/server.h"
#include "daemon/verbs/verbs.h"
#include "proto/array.h"

typedef struct array_view {
    Wire__NamedArray shown;
    uint32_t devices[SCHEDULER_MAX_DEVICES];
} array_view;

static Wire__NamedArray *describe(named_array *array, array_view *view) {
    static const char *const states[] = {[BLOB_PENDING] = "pending",
                                         [BLOB_SAVING] = "saving",
                                         [BLOB_STORED] = "stored",
                                         [BLOB_LOST] = "lost"};
    const blob *value = array->blob;
    Wire__NamedArray *out = &view->shown;
    wire__named_array__init(out);
    out->name = array->name;
    out->type = array->type;
    out->state = (char *)states[value->state];
    out->job = array->job;
    out->created_at = array->created_at;
    out->devices = view->devices;
    for (uint32_t i = 0; i < SCHEDULER_MAX_DEVICES; i++) {
        if (((value->resident >> i) & 1U) &&
            (value->state == BLOB_SAVING || value->state == BLOB_STORED)) {
            view->devices[out->n_devices++] = i;
        }
    }
    return out;
}

static void reply_with_arrays(call *from, named_array *first, size_t count) {
    Wire__ArrayList list = WIRE__ARRAY_LIST__INIT;
    array_view *views = NEW_ARRAY(array_view, count);
    list.arrays = NEW_ARRAY(Wire__NamedArray *, count);
    for (named_array *each = first; each != NULL && list.n_arrays < count;
         each = LIST_NEXT(each, link)) {
        list.arrays[list.n_arrays] = describe(each, &views[list.n_arrays]);
        list.n_arrays++;
    }
    call_reply(from, REPLY_WITH(ARRAYS, arrays, &list));
    free((void *)list.arrays);
    free(views);
}

void verb_list_arrays(call *from) {
    reply_with_arrays(from, LIST_FIRST(&from->user->arrays), from->user->array_count);
}

/* The array, once it is on disk. NULL if the call has ended, or will be handled again. The call
 * holds the blob while it waits, so that the blob is sure to change. */
static named_array *find_stored(call *from, ProtobufCBinaryData name) {
    gpud_error error = {0};
    named_array *array = NULL;
    spool_release(&from->server->spool, from->stored[0]);
    from->stored[0] = NULL;
    if (from->connection == NULL ||
        names_find(from->user, name, false, &array, &error) != GPUD_OK) {
        call_conclude(from, &error);
        return NULL;
    }
    if (array->blob->state != BLOB_STORED) {
        from->stored[0] = spool_hold(&from->server->spool, array->blob->id);
        inputs_await(from, array->blob);
        return NULL;
    }
    return array;
}

void verb_describe_array(call *from) {
    named_array *array = find_stored(from, from->request->describe_array->name);
    if (array != NULL) {
        reply_with_arrays(from, array, 1);
    }
}

void verb_get(call *from) {
    const Wire__ArrayRequest *request = from->request->get;
    named_array *array = find_stored(from, request->name);
    gpud_array_type expected;
    gpud_array_type actual;
    if (array == NULL) {
        return;
    }
    if (request->type != NULL && (array_from_wire(request->type, &expected, NULL) != GPUD_OK ||
                                  array_from_wire(array->type, &actual, NULL) != GPUD_OK ||
                                  !array_same_type(&expected, &actual))) {
        call_refuse(from, GPUD_INVALID, "@%s was replaced just now; try again", array->name);
    } else {
        download_start(from, array->blob, request->ring);
    }
}

void verb_remove_array(call *from) {
    gpud_error error;
    named_array *array = NULL;
    ProtobufCBinaryData name = from->request->remove_array->name;
    if (names_find(from->user, name, true, &array, &error) != GPUD_OK) {
        call_fail(from, &error);
    } else {
        names_remove(from, name);
    }
}
