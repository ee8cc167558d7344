/* What can be done with a job that exists: look at it, wait, fetch or delete its result, cancel. */
#include "client/lib/arrays/output.h"
#include "client/lib/client.h"
#include "client/lib/job.h"

/* Cancellations that are sent together share a sync. */
#define CANCEL_BATCH 256

static Wire__JobId job_id(uint64_t id) {
    Wire__JobId wire = WIRE__JOB_ID__INIT;
    wire.id = id;
    return wire;
}

static gpud_code ask_for_job(gpud_client *client, Wire__Request request, gpud_job **job,
                             gpud_error *error) {
    Wire__Reply *reply = NULL;
    *job = NULL;
    TRY(client_call(client, request, NULL, WIRE__REPLY__BODY_JOB, &reply, error));
    gpud_code code = job_from_wire(&reply->job, job, error);
    message_free(reply);
    return code;
}

gpud_code gpud_status(gpud_client *client, uint64_t id, gpud_job **job, gpud_error *error) {
    Wire__JobId wire = job_id(id);
    return ask_for_job(client, REQUEST_WITH(STATUS, status, &wire), job, error);
}

gpud_code gpud_wait(gpud_client *client, uint64_t id, gpud_job **job, gpud_error *error) {
    Wire__JobId wire = job_id(id);
    return ask_for_job(client, REQUEST_WITH(WAIT, wait, &wire), job, error);
}

static gpud_code fetch(gpud_client *client, const gpud_job *job, gpud_output *output,
                       gpud_error *error) {
    /* Without a result, the request is still sent: the daemon knows best why there is none. */
    cargo arrays = {0};
    if (job->has_result && job->output_count > 0) {
        TRY(output_begin(output, &job->outputs[0], &arrays.outputs[0], error));
        arrays.bytes = max_u64(array_bytes(&job->outputs[0]), 1);
    }
    Wire__ResultRequest request = WIRE__RESULT_REQUEST__INIT;
    request.id = job->id;
    request.ring = arrays.bytes > 0 ? RING_ID : 0;
    gpud_code code = client_call(client, REQUEST_WITH(RESULT, result, &request), &arrays,
                                 WIRE__REPLY__BODY_DONE, NULL, error);
    if (code == GPUD_INVALID && arrays.bytes == 0) { /* it completed since we asked */
        return error_never_ok(gpud_job_check(job, error));
    }
    return code == GPUD_OK ? output_finish(output, error) : code;
}

gpud_code gpud_result(gpud_client *client, uint64_t id, gpud_output *output, gpud_error *error) {
    gpud_job *job = NULL;
    TRY(gpud_status(client, id, &job, error));
    gpud_code code = fetch(client, job, output, error);
    gpud_job_free(job);
    return code;
}

gpud_code gpud_mark_fetched(gpud_client *client, uint64_t id, gpud_error *error) {
    Wire__JobId wire = job_id(id);
    return client_call_once(client, REQUEST_WITH(MARK_FETCHED, mark_fetched, &wire), NULL,
                            WIRE__REPLY__BODY_DONE, NULL, error);
}

gpud_code gpud_remove_result(gpud_client *client, uint64_t id, gpud_error *error) {
    Wire__JobId wire = job_id(id);
    return client_call(client, REQUEST_WITH(REMOVE_RESULT, remove_result, &wire), NULL,
                       WIRE__REPLY__BODY_DONE, NULL, error);
}

static gpud_code cancel_batch(gpud_client *client, const uint64_t *ids, size_t count,
                              gpud_job_function *on_each, void *context, gpud_error *error) {
    Wire__JobId wires[CANCEL_BATCH];
    Wire__Request requests[CANCEL_BATCH];
    Wire__Reply *replies[CANCEL_BATCH];
    for (size_t i = 0; i < count; i++) {
        wires[i] = job_id(ids[i]);
        requests[i] = REQUEST_WITH(CANCEL, cancel, &wires[i]);
    }
    gpud_code code = GPUD_OK;
    while ((code = client_exchange(client, requests, count, -1, NULL, replies, error)) ==
           GPUD_UNREACHABLE) {
        TRY(client_reconnect(client, error));
    }
    for (size_t i = 0; code == GPUD_OK && i < count; i++) {
        gpud_error refusal;
        gpud_job *job = NULL;
        if (reply_check(replies[i], WIRE__REPLY__BODY_JOB, &refusal) == GPUD_OK) {
            job_from_wire(&replies[i]->job, &job, &refusal);
        }
        on_each(job, job == NULL ? &refusal : NULL, context);
        gpud_job_free(job);
        message_free(replies[i]);
    }
    return code;
}

gpud_code gpud_cancel(gpud_client *client, const uint64_t *ids, size_t count,
                      gpud_job_function *on_each, void *context, gpud_error *error) {
    for (size_t done = 0; done < count; done += CANCEL_BATCH) {
        TRY(cancel_batch(client, ids + done, min_u64(CANCEL_BATCH, count - done), on_each, context,
                         error));
    }
    return GPUD_OK;
}
