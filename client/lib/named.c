/* Named arrays: fetching, deleting and listing them. */
#include <stdlib.h>
#include <string.h>

#include "client/lib/arrays/output.h"
#include "client/lib/client.h"

static Wire__ArrayRequest request_for(const char *name) {
    Wire__ArrayRequest request = WIRE__ARRAY_REQUEST__INIT;
    request.name = bytes_from_string(name);
    return request;
}

gpud_code gpud_get(gpud_client *client, const char *name, gpud_output *output, gpud_error *error) {
    Wire__ArrayRequest request = request_for(name);
    Wire__Reply *reply = NULL;
    gpud_array_type type;
    TRY(client_call(client, REQUEST_WITH(DESCRIBE_ARRAY, describe_array, &request), NULL,
                    WIRE__REPLY__BODY_ARRAYS, &reply, error));
    const Wire__ArrayList *list = reply->arrays;
    gpud_code code =
        array_from_wire(list->n_arrays == 1 ? list->arrays[0]->type : NULL, &type, error);
    message_free(reply);
    TRY(code);
    cargo arrays = {.bytes = max_u64(array_bytes(&type), 1)};
    Wire__ArrayType expected = array_to_wire(&type);
    request.type = &expected;
    request.ring = RING_ID;
    TRY(output_begin(output, &type, &arrays.outputs[0], error));
    TRY(client_call(client, REQUEST_WITH(GET, get, &request), &arrays, WIRE__REPLY__BODY_DONE, NULL,
                    error));
    return output_finish(output, error);
}

gpud_code gpud_remove_array(gpud_client *client, const char *name, gpud_error *error) {
    Wire__ArrayRequest request = request_for(name);
    return client_call(client, REQUEST_WITH(REMOVE_ARRAY, remove_array, &request), NULL,
                       WIRE__REPLY__BODY_DONE, NULL, error);
}

static int by_name(const void *left, const void *right) {
    return strcmp((*(Wire__NamedArray *const *)left)->name,
                  (*(Wire__NamedArray *const *)right)->name);
}

gpud_code gpud_list_arrays(gpud_client *client, gpud_array_function *on_each, void *context,
                           gpud_error *error) {
    Wire__Empty empty = WIRE__EMPTY__INIT;
    Wire__Reply *reply = NULL;
    TRY(client_call(client, REQUEST_WITH(LIST_ARRAYS, list_arrays, &empty), NULL,
                    WIRE__REPLY__BODY_ARRAYS, &reply, error));
    const Wire__ArrayList *list = reply->arrays;
    if (list->n_arrays > 0) {
        qsort((void *)list->arrays, list->n_arrays, sizeof(Wire__NamedArray *), by_name);
    }
    for (size_t i = 0; i < list->n_arrays; i++) {
        const Wire__NamedArray *wire = list->arrays[i];
        gpud_array_type type = {0};
        array_from_wire(wire->type, &type, NULL);
        on_each(&(gpud_named_array){wire->name, &type, wire->state, wire->job, wire->created_at,
                                    wire->n_devices, wire->devices},
                context);
    }
    message_free(reply);
    return GPUD_OK;
}
