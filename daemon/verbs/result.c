/* result: sends a job's stored result. mark_fetched: lets it make way. remove_result: deletes it.
 */
#include "daemon/connections/download.h"
#include "daemon/jobs/results.h"
#include "daemon/jobs/view.h"
#include "daemon/memory.h"
#include "daemon/server.h"
#include "daemon/verbs/verbs.h"

/* Ends the call, and returns false, unless the caller may do that and there is a result. */
static bool may_use_result(call *from, const Wire__Job *row, const char *action) {
    gpud_error error;
    if (!view_require_access(from, row, action)) {
        return false;
    }
    if (result_check(row, false, &error) != GPUD_OK) {
        call_fail(from, &error);
        return false;
    }
    return true;
}

static void send_blob(call *from, blob *result) {
    download_start(from, result, from->request->result->ring);
}

static void send_result(call *from, const Wire__Job *row, job *live) {
    if (!may_use_result(from, row, "fetch its result")) {
        return;
    }
    if (from->request->result->index != 0) {
        call_refuse(from, GPUD_NOT_FOUND, "the job has no output %u", from->request->result->index);
    } else {
        result_find(from, row, live, send_blob);
    }
}

void verb_result(call *from) {
    view_look_up(from, from->request->result->id, send_result);
}

typedef struct change {
    store_task task;
    call *call;
    uint64_t job;
    dropped_blobs dropped;
} change;

static void after_change(store_task *task) {
    change *self = CONTAINER_OF(task, change, task);
    spool_release_dropped(&self->call->server->spool, &self->dropped, task->error.code == GPUD_OK);
    call_conclude(self->call, &task->error);
    free(self);
}

static void change_rows(call *from, uint64_t id, store_work *work) {
    change *self = NEW(change);
    self->call = from;
    self->job = id;
    journal_flush(from->server);
    store_write(from->server->store, &self->task, work, after_change);
}

static gpud_code drop_outputs(store_task *task, database *db, gpud_error *error) {
    change *self = CONTAINER_OF(task, change, task);
    return blob_rows_drop_outputs(db, self->job, &self->dropped, error);
}

static void remove_result(call *from, const Wire__Job *row, job *live) {
    (void)live;
    if (may_use_result(from, row, "delete its result")) {
        change_rows(from, row->id, drop_outputs);
    }
}

void verb_remove_result(call *from) {
    view_look_up(from, from->request->remove_result->id, remove_result);
}

static gpud_code set_fetched(store_task *task, database *db, gpud_error *error) {
    return blob_rows_mark_fetched(db, CONTAINER_OF(task, change, task)->job, 0, error);
}

/* An admin's copy is not the owner's. */
static void mark_fetched(call *from, const Wire__Job *row, job *live) {
    (void)live;
    if (row->uid == from->user->uid && row->has_result) {
        change_rows(from, row->id, set_fetched);
    } else {
        call_conclude(from, &(gpud_error){0});
    }
}

void verb_mark_fetched(call *from) {
    view_look_up(from, from->request->mark_fetched->id, mark_fetched);
}
