/* The listings: jobs, page by page, devices and operations. */
#include <string.h>

#include "client/lib/client.h"
#include "client/lib/job.h"
#include "client/lib/options.h"
#include "proto/units.h"

static gpud_code read_query(const char *const *options, Wire__JobQuery *query, uint64_t *limit,
                            gpud_error *error) {
    const char *user = options_get(options, "user");
    const char *name = options_get(options, "name");
    const char *state = options_get(options, "state");
    const char *most = options_get(options, "limit");
    bool mine = false;
    TRY(options_check(options, (const char *[]){"mine", "user", "name", "state", "limit", NULL},
                      error));
    TRY(options_parse_flag("mine", options_get(options, "mine"), &mine, error));
    query->mine = mine;
    /* On the wire, empty means "any", which an unset shell variable must not turn into. */
    if ((user != NULL && user[0] == '\0') || (name != NULL && name[0] == '\0')) {
        return fail(error, GPUD_INVALID, "--user and --name cannot be empty");
    }
    query->user = bytes_from_string(user);
    query->name = bytes_from_string(name);
    query->state = state != NULL ? gpud_state_parse(state) : GPUD_STATE_NONE;
    if (state != NULL && query->state == GPUD_STATE_NONE) {
        return fail(error, GPUD_INVALID,
                    "'%s' is not a state; use PENDING, RUNNING, COMPLETED, FAILED, CANCELLED, "
                    "TIMEOUT or OUT_OF_MEMORY",
                    state);
    }
    *limit = UINT64_MAX;
    if (most != NULL && parse_count(most, 1, INT32_MAX, limit, error) != GPUD_OK) {
        return fail(error, GPUD_INVALID, "--limit: %s", error->message);
    }
    return GPUD_OK;
}

static gpud_code visit_page(Wire__JobList *page, gpud_job_function *on_each, void *context,
                            gpud_error *error) {
    for (size_t i = 0; i < page->n_jobs; i++) {
        gpud_job *job = NULL;
        TRY(job_from_wire(&page->jobs[i], &job, error));
        on_each(job, NULL, context);
        gpud_job_free(job);
    }
    return GPUD_OK;
}

static gpud_code list_jobs(gpud_client *client, bool ended, const char *const *options,
                           gpud_job_function *on_each, void *context, gpud_error *error) {
    Wire__JobQuery query = WIRE__JOB_QUERY__INIT;
    uint64_t left = 0;
    query.ended = ended;
    gpud_code code = read_query(options, &query, &left, error);
    while (code == GPUD_OK && left > 0) {
        Wire__Reply *reply = NULL;
        query.limit = (uint32_t)min_u64(left, MAX_JOBS_PER_PAGE);
        TRY(client_call(client, REQUEST_WITH(LIST_JOBS, list_jobs, &query), NULL,
                        WIRE__REPLY__BODY_JOBS, &reply, error));
        query.cursor = reply->jobs->cursor;
        left = query.cursor != 0 ? left - min_u64(left, reply->jobs->n_jobs) : 0;
        code = visit_page(reply->jobs, on_each, context, error);
        message_free(reply);
    }
    return code;
}

gpud_code gpud_list_queue(gpud_client *client, const char *const *options,
                          gpud_job_function *on_each, void *context, gpud_error *error) {
    return list_jobs(client, false, options, on_each, context, error);
}

gpud_code gpud_list_history(gpud_client *client, const char *const *options,
                            gpud_job_function *on_each, void *context, gpud_error *error) {
    return list_jobs(client, true, options, on_each, context, error);
}

gpud_code gpud_list_devices(gpud_client *client, gpud_device_function *on_each, void *context,
                            gpud_error *error) {
    Wire__Empty empty = WIRE__EMPTY__INIT;
    Wire__Reply *reply = NULL;
    TRY(client_call(client, REQUEST_WITH(LIST_DEVICES, list_devices, &empty), NULL,
                    WIRE__REPLY__BODY_DEVICES, &reply, error));
    const Wire__DeviceList *list = reply->devices;
    if (list->problem[0] != '\0') {
        client_note(client, "%s", list->problem);
    }
    for (size_t i = 0; i < list->n_devices; i++) {
        const Wire__Device *wire = list->devices[i];
        on_each(&(gpud_device){wire->index, wire->uuid, wire->name, wire->backend, wire->state,
                               wire->reason, wire->memory_total, wire->memory_used, wire->streams,
                               wire->jobs, wire->worker_pid},
                context);
    }
    message_free(reply);
    return GPUD_OK;
}

static void visit_op(const Wire__Op *wire, gpud_op_function *on_each, void *context) {
    gpud_op_option options[MAX_OPTIONS];
    const gpud_op_option *listed[MAX_OPTIONS];
    gpud_dtype dtypes[DTYPE_LAST];
    gpud_op op = {.name = wire->name,
                  .summary = wire->summary,
                  .example = wire->example,
                  .input_count = wire->n_inputs,
                  .option_count = min_u64(wire->n_options, MAX_OPTIONS),
                  .dtype_count = min_u64(wire->n_dtypes, COUNT_OF(dtypes)),
                  .inputs = (const char *const *)wire->inputs,
                  .options = listed,
                  .dtypes = dtypes,
                  .named_inputs = wire->named_inputs};
    for (size_t i = 0; i < op.option_count; i++) {
        const Wire__OpOption *option = wire->options[i];
        options[i] = (gpud_op_option){option->name, option->value, option->summary,
                                      option->required, option->positional};
        listed[i] = &options[i];
    }
    for (size_t i = 0; i < op.dtype_count; i++) {
        dtypes[i] = (gpud_dtype)wire->dtypes[i];
    }
    on_each(&op, context);
}

gpud_code gpud_list_ops(gpud_client *client, const char *name, gpud_op_function *on_each,
                        void *context, gpud_error *error) {
    Wire__Empty empty = WIRE__EMPTY__INIT;
    Wire__Reply *reply = NULL;
    TRY(client_call(client, REQUEST_WITH(LIST_OPS, list_ops, &empty), NULL, WIRE__REPLY__BODY_OPS,
                    &reply, error));
    bool found = name == NULL;
    for (size_t i = 0; i < reply->ops->n_ops; i++) {
        if (name == NULL || strcmp(name, reply->ops->ops[i]->name) == 0) {
            found = true;
            visit_op(reply->ops->ops[i], on_each, context);
        }
    }
    message_free(reply);
    return found ? GPUD_OK
                 : fail(error, GPUD_NOT_FOUND,
                        "there is no operation '%s'; 'gpuctl ops' lists them", name);
}
