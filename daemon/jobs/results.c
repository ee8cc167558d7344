/* Says why a job has no result, in terms of what its user can do about it. */
#include "daemon/jobs/results.h"

#include <inttypes.h>

#include "daemon/memory.h"
#include "daemon/server.h"

static gpud_code fail_gone(uint64_t id, gpud_error *error) {
    return fail(error, GPUD_NOT_FOUND,
                "the result of job %" PRIu64 " is no longer kept: it expired, was deleted, or was "
                "fetched and made way for newer jobs; submit the job again",
                id);
}

gpud_code result_check(const Wire__Job *row, bool may_wait, gpud_error *error) {
    gpud_state state = (gpud_state)row->state;
    bool ended = job_state_is_final(state);
    if (ended && state != GPUD_COMPLETED) {
        const char *why = row->error[0] != '\0' ? row->error : row->reason;
        return fail(error, GPUD_JOB_FAILED, "job %" PRIu64 " has no result: it ended as %s: %s",
                    row->id, gpud_state_name(state), why);
    }
    if (job_names_result(row)) {
        return fail(error, GPUD_NOT_FOUND,
                    "the result of job %" PRIu64 " is the array @%.*s; use that", row->id,
                    BYTES_FOR_PRINTF(row->operation->store_as));
    }
    if (row->attached) {
        return fail(error, GPUD_NOT_FOUND,
                    "job %" PRIu64 " gave its result to 'run'; only 'submit' keeps one", row->id);
    }
    if (!ended && !may_wait) {
        return fail(error, GPUD_JOB_FAILED,
                    "job %" PRIu64 " is still %s; 'gpuctl wait %" PRIu64 "' waits for it", row->id,
                    gpud_state_name(state), row->id);
    }
    return row->plan != NULL && (row->has_result || !ended) ? GPUD_OK : fail_gone(row->id, error);
}

typedef struct search {
    store_task task;
    call *call;
    uint64_t job, blob;
    result_found *found;
} search;

static gpud_code read_blob_id(store_task *task, database *db, gpud_error *error) {
    search *self = CONTAINER_OF(task, search, task);
    return blob_rows_find_output(db, self->job, 0, &self->blob, error);
}

static void after_reading(store_task *task) {
    search *self = CONTAINER_OF(task, search, task);
    blob *result = id_map_get(&self->call->server->spool.blobs, self->blob);
    if (result != NULL) {
        self->found(self->call, result);
    } else {
        if (task->error.code == GPUD_OK) {
            fail_gone(self->job, &task->error);
        }
        call_fail(self->call, &task->error);
    }
    free(self);
}

void result_find(call *from, const Wire__Job *row, const job *live, result_found *found) {
    if (live != NULL) {
        found(from, live->output);
        return;
    }
    search *self = NEW(search);
    *self = (search){.call = from, .job = row->id, .found = found};
    store_read(from->server->store, &self->task, read_blob_id, after_reading);
}
