/* What every request must pass before its handler sees it. */
#include "daemon/verbs/verbs.h"

#include "daemon/connections/buffer.h"
#include "daemon/jobs/inputs.h"
#include "proto/units.h"

/* Requests are held whole until their final reply, inline arrays included. */
#define MAX_HELD_REQUEST_BYTES_PER_USER (256 * MIB)

static void release_buffer(call *from) {
    uint32_t id = from->request->release_buffer->id;
    buffer **entry = buffer_find(from->connection, id);
    if (entry == NULL) {
        call_refuse(from, GPUD_NOT_FOUND, "buffer %u is not attached", id);
        return;
    }
    buffer_detach(entry);
    call_conclude(from, &(gpud_error){0});
}

static verb *const handlers[] = {
    [WIRE__REQUEST__BODY_HELLO] = verb_hello,
    [WIRE__REQUEST__BODY_RELEASE_BUFFER] = release_buffer,
    [WIRE__REQUEST__BODY_PLAN] = verb_plan,
    [WIRE__REQUEST__BODY_RUN] = verb_run,
    [WIRE__REQUEST__BODY_STATUS] = verb_status,
    [WIRE__REQUEST__BODY_WAIT] = verb_wait,
    [WIRE__REQUEST__BODY_CANCEL] = verb_cancel,
    [WIRE__REQUEST__BODY_RESULT] = verb_result,
    [WIRE__REQUEST__BODY_REMOVE_RESULT] = verb_remove_result,
    [WIRE__REQUEST__BODY_LIST_JOBS] = verb_list_jobs,
    [WIRE__REQUEST__BODY_LIST_DEVICES] = verb_list_devices,
    [WIRE__REQUEST__BODY_LIST_OPS] = verb_list_ops,
    [WIRE__REQUEST__BODY_PUT] = verb_put,
    [WIRE__REQUEST__BODY_DESCRIBE_ARRAY] = verb_describe_array,
    [WIRE__REQUEST__BODY_GET] = verb_get,
    [WIRE__REQUEST__BODY_REMOVE_ARRAY] = verb_remove_array,
    [WIRE__REQUEST__BODY_LIST_ARRAYS] = verb_list_arrays,
    [WIRE__REQUEST__BODY_MARK_FETCHED] = verb_mark_fetched,
};

static gpud_code admit(const call *from, gpud_error *error) {
    const Wire__Request *request = from->request;
    bool hello = request->body_case == WIRE__REQUEST__BODY_HELLO;
    if (hello == from->connection->greeted) {
        return fail(error, GPUD_PROTOCOL, "a connection begins with one hello");
    }
    /* Carrying on without a field that the client set would do something that it did not ask. */
    if (!hello && (request->body_case == WIRE__REQUEST__BODY__NOT_SET ||
                   message_has_unknown_fields(&request->base))) {
        return fail(error, GPUD_UNSUPPORTED,
                    "this daemon (gpud " GPUD_RELEASE ") is too old for that request; upgrade it");
    }
    if (from->connection->call_count > MAX_CALLS_PER_CONNECTION) {
        return fail(error, GPUD_LIMIT, "a connection has at most %d requests in flight",
                    MAX_CALLS_PER_CONNECTION);
    }
    bool holds = request->body_case == WIRE__REQUEST__BODY_RUN ||
                 request->body_case == WIRE__REQUEST__BODY_SUBMIT || from->request_bytes > KIB;
    if (holds && from->user->request_bytes > MAX_HELD_REQUEST_BYTES_PER_USER) {
        return fail(error, GPUD_LIMIT, "you have over %s of requests in flight; wait for some",
                    format_bytes(MAX_HELD_REQUEST_BYTES_PER_USER).text);
    }
    return GPUD_OK;
}

void verbs_handle(call *from, int *fd) {
    gpud_error error = {0};
    const Wire__Request *request = from->request;
    if (admit(from, &error) != GPUD_OK) {
        call_fail(from, &error);
    } else if (request->body_case == WIRE__REQUEST__BODY_ATTACH_BUFFER) {
        buffer_attach(from->connection, request->attach_buffer->id, fd, &error);
        call_conclude(from, &error);
    } else if (request->body_case == WIRE__REQUEST__BODY_SUBMIT) {
        verb_submit(from); /* binds its own inputs */
    } else {
        inputs_bind(from, handlers[request->body_case]);
    }
}
