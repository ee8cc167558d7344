/* result: sends one of a job's stored outputs. remove_result: deletes them all. */
#include <inttypes.h>

#include "daemon/connections/pump.h"
#include "daemon/jobs/view.h"
#include "daemon/memory.h"
#include "daemon/server.h"
#include "daemon/store/blob_file.h"
#include "daemon/verbs/verbs.h"
#include "proto/files.h"

static gpud_code fail_gone(uint64_t id, gpud_error *error) {
    return fail(error, GPUD_NOT_FOUND,
                "the result of job %" PRIu64 " is no longer kept: it expired, was deleted, or was "
                "fetched and made way for newer jobs; submit the job again",
                id);
}

static gpud_code check_has_result(const Wire__Job *row, gpud_error *error) {
    gpud_state state = (gpud_state)row->state;
    if (!job_state_is_final(state)) {
        return fail(error, GPUD_JOB_FAILED,
                    "job %" PRIu64 " is still %s; 'gpuctl wait %" PRIu64 "' waits for it", row->id,
                    gpud_state_name(state), row->id);
    }
    if (state != GPUD_COMPLETED) {
        const char *why = row->error[0] != '\0' ? row->error : row->reason;
        return fail(error, GPUD_JOB_FAILED, "job %" PRIu64 " has no result: it ended as %s: %s",
                    row->id, gpud_state_name(state), why);
    }
    if (row->attached) {
        return fail(error, GPUD_NOT_FOUND,
                    "job %" PRIu64 " gave its result to 'run'; only 'submit' keeps one", row->id);
    }
    return row->has_result ? GPUD_OK : fail_gone(row->id, error);
}

typedef struct download {
    call *call;
    server *server;
    uint64_t job, blob_id;
    uint32_t index;
    bool by_owner;
    buffer *ring;
    blob *blob;
    int fd;
    store_task task;
    uv_work_t work;
    gpud_error error;
} download;

static gpud_code mark_fetched(store_task *task, database *db, gpud_error *error) {
    const download *self = CONTAINER_OF(task, download, task);
    return blob_rows_mark_fetched(db, self->job, self->index, error);
}

static void after_marking(store_task *task) {
    free(CONTAINER_OF(task, download, task));
}

static void end_download(void *context, const gpud_error *outcome) {
    download *self = context;
    file_close(&self->fd);
    spool_release(&self->server->spool, self->blob);
    buffer_give_back(&self->ring);
    call_conclude(self->call, outcome);
    if (outcome->code == GPUD_OK && self->by_owner) {
        journal_flush(self->server);
        store_write(self->server->store, &self->task, mark_fetched, after_marking);
    } else {
        free(self);
    }
}

static void open_blob(uv_work_t *work) {
    download *self = CONTAINER_OF(work, download, work);
    blob_file_open(self->server->spool.folder, self->blob_id, &self->fd, &self->error);
}

static void after_opening(uv_work_t *work, int status) {
    (void)status;
    download *self = CONTAINER_OF(work, download, work);
    if (self->error.code != GPUD_OK) {
        end_download(self, &self->error);
        return;
    }
    pump_start(&(pump_order){.call = self->call,
                             .ring = self->ring,
                             .to_client = true,
                             .arrays = {{self->index, self->fd, self->blob->bytes}},
                             .count = 1,
                             .on_end = end_download,
                             .context = self});
}

static gpud_code find_blob(store_task *task, database *db, gpud_error *error) {
    download *self = CONTAINER_OF(task, download, task);
    return blob_rows_find_output(db, self->job, self->index, &self->blob_id, error);
}

static void after_finding(store_task *task) {
    download *self = CONTAINER_OF(task, download, task);
    self->blob = spool_hold(&self->server->spool, self->blob_id);
    if (self->blob != NULL) {
        uv_queue_work(self->server->loop, &self->work, open_blob, after_opening);
        return;
    }
    if (task->error.code == GPUD_OK) {
        fail_gone(self->job, &task->error);
    }
    end_download(self, &task->error);
}

static gpud_code begin_download(download *self, const Wire__Job *row, gpud_error *error) {
    TRY(check_has_result(row, error));
    if (row->plan == NULL || self->index >= row->plan->n_outputs) {
        return fail(error, GPUD_NOT_FOUND, "job %" PRIu64 " has no output %u", row->id,
                    self->index);
    }
    connection *client = self->call->connection;
    return client != NULL
               ? buffer_borrow(client, self->call->request->result->ring, &self->ring, error)
               : fail(error, GPUD_UNREACHABLE, "the client went away");
}

static void send_result(call *from, const Wire__Job *row, job *live) {
    if (!view_require_access(from, row, "fetch its result")) {
        return;
    }
    download *self = NEW(download);
    *self = (download){.call = from,
                       .server = from->server,
                       .job = row->id,
                       .index = from->request->result->index,
                       .by_owner = row->uid == from->user->uid,
                       .fd = -1};
    if (begin_download(self, row, &self->error) != GPUD_OK) {
        end_download(self, &self->error);
    } else if (live != NULL) { /* its rows are not written yet */
        self->blob_id = live->outputs[self->index]->id;
        after_finding(&self->task);
    } else {
        store_read(self->server->store, &self->task, find_blob, after_finding);
    }
}

void verb_result(call *from) {
    view_look_up(from, from->request->result->id, send_result);
}

typedef struct removal {
    store_task task;
    call *call;
    uint64_t job;
    dropped_blobs dropped;
} removal;

static gpud_code drop_outputs(store_task *task, database *db, gpud_error *error) {
    removal *self = CONTAINER_OF(task, removal, task);
    return blob_rows_drop_outputs(db, self->job, &self->dropped, error);
}

static void after_dropping(store_task *task) {
    removal *self = CONTAINER_OF(task, removal, task);
    spool_release_dropped(&self->call->server->spool, &self->dropped, task->error.code == GPUD_OK);
    call_conclude(self->call, &task->error);
    free(self);
}

static void remove_result(call *from, const Wire__Job *row, job *live) {
    (void)live;
    gpud_error error;
    if (!view_require_access(from, row, "delete its result")) {
        return;
    }
    if (check_has_result(row, &error) != GPUD_OK) {
        call_fail(from, &error);
        return;
    }
    removal *self = NEW(removal);
    self->call = from;
    self->job = row->id;
    journal_flush(from->server);
    store_write(from->server->store, &self->task, drop_outputs, after_dropping);
}

void verb_remove_result(call *from) {
    view_look_up(from, from->request->remove_result->id, remove_result);
}
