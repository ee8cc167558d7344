/* submit: a durable job. The steps, from the bottom of this file up, are:
 *
 *     look for the key -> make room in the quota -> take an id -> create the inputs' files
 *     -> receive the inputs -> sync them -> commit the rows -> reply
 *
 * Until the commit nobody else knows of the job, and a failure at any step undoes it all. */
#include "daemon/connections/pump.h"
#include "daemon/jobs/lifecycle.h"
#include "daemon/jobs/view.h"
#include "daemon/memory.h"
#include "daemon/server.h"
#include "daemon/store/blob_file.h"
#include "daemon/store/job_rows.h"
#include "daemon/verbs/verbs.h"
#include "proto/files.h"
#include "proto/units.h"

typedef struct submission {
    call *call;
    server *server;
    const Wire__JobRequest *request;
    job *job;
    uint64_t earlier_id; /* of a job with the same key */
    uint64_t excess;     /* over the quota */
    dropped_blobs dropped;
    int fds[MAX_INPUTS];
    size_t fd_count;
    store_task task;
    uv_work_t work;
    gpud_error error;
} submission;

static void close_files(submission *self) {
    for (size_t i = 0; i < self->fd_count; i++) {
        file_close(&self->fds[i]);
    }
}

/* Ends the submission, and returns true, if it has failed, was made before, or has no client. */
static bool is_over(submission *self, const gpud_error *outcome) {
    if (outcome->code == GPUD_OK && self->earlier_id == 0 && self->call->connection != NULL) {
        return false;
    }
    close_files(self);
    job_destroy(self->job, false);
    if (outcome->code == GPUD_OK && self->earlier_id != 0) {
        view_look_up(self->call, self->earlier_id, view_reply);
    } else {
        call_conclude(self->call, outcome);
    }
    free(self);
    return true;
}

static gpud_code find_key(store_task *task, database *db, gpud_error *error) {
    submission *self = CONTAINER_OF(task, submission, task);
    return job_rows_find_key(db, self->job->record->uid, self->request->key, &self->earlier_id,
                             error);
}

static gpud_code commit(store_task *task, database *db, gpud_error *error) {
    const submission *self = CONTAINER_OF(task, submission, task);
    TRY(find_key(task, db, error)); /* a retry may have overtaken its original */
    if (self->earlier_id != 0) {
        return GPUD_OK;
    }
    TRY(job_rows_save(db, self->job->record, self->request->key, error));
    return journal_save_blobs(db, self->job->record, false, self->job->inputs, error);
}

static void after_commit(store_task *task) {
    submission *self = CONTAINER_OF(task, submission, task);
    if (task->error.code != GPUD_OK || self->earlier_id != 0) {
        is_over(self, &task->error);
        return;
    }
    job_register(self->job);
    job_enqueue(self->job);
    view_reply(self->call, self->job->record, self->job);
    free(self);
}

static void sync_files(uv_work_t *work) {
    submission *self = CONTAINER_OF(work, submission, work);
    blob_files_sync(self->server->spool.folder, self->fds, self->fd_count, &self->error);
    close_files(self);
}

static void after_sync(uv_work_t *work, int status) {
    (void)status;
    submission *self = CONTAINER_OF(work, submission, work);
    if (!is_over(self, &self->error)) {
        /* Time in the queue counts from here, not from the start of the upload. */
        self->job->record->submitted_at = wall_clock_us();
        self->job->submitted_ns = monotonic_ns();
        store_write(self->server->store, &self->task, commit, after_commit);
    }
}

static void after_receiving(void *context, const gpud_error *outcome) {
    submission *self = context;
    buffer_give_back(&self->job->ring);
    if (!is_over(self, outcome)) {
        uv_queue_work(self->server->loop, &self->work, sync_files, after_sync);
    }
}

static const Wire__Payload *inline_input(const submission *self, size_t index) {
    return payload_find(self->request->inline_inputs, self->request->n_inline_inputs, index);
}

static uint64_t bytes_needed(const submission *self) {
    return self->job->record->bytes_in + self->job->record->bytes_out;
}

static gpud_code create_each_file(submission *self, gpud_error *error) {
    const spool *blobs = &self->server->spool;
    TRY(spool_check_space(blobs, bytes_needed(self), self->server->config->min_free_space, error));
    for (size_t i = 0; i < self->request->operation->n_inputs; i++) {
        const blob *input = self->job->inputs[i];
        const Wire__Payload *payload = inline_input(self, i);
        int *fd = &self->fds[self->fd_count++];
        TRY(blob_file_create(blobs->folder, input->id, input->bytes, fd, error));
        if (payload != NULL) {
            TRY(file_write_at(*fd, payload->data.data, input->bytes, 0, BLOB_FILE_NAME, error));
        }
    }
    return GPUD_OK;
}

static void create_files(uv_work_t *work) {
    submission *self = CONTAINER_OF(work, submission, work);
    if (create_each_file(self, &self->error) == GPUD_OK && self->job->ring == NULL) {
        sync_files(work);
    }
}

static void after_creating(uv_work_t *work, int status) {
    submission *self = CONTAINER_OF(work, submission, work);
    if (self->job->ring == NULL) {
        after_sync(work, status);
    } else if (!is_over(self, &self->error)) {
        pump_order order = {.call = self->call,
                            .ring = self->job->ring,
                            .on_end = after_receiving,
                            .context = self};
        for (uint32_t i = 0; i < self->fd_count; i++) {
            if (inline_input(self, i) == NULL) {
                order.arrays[order.count++] =
                    (pump_array){i, self->fds[i], self->job->inputs[i]->bytes};
            }
        }
        pump_start(&order);
    }
}

static void on_id(void *context, uint64_t id, const gpud_error *error) {
    submission *self = context;
    if (id == 0) {
        is_over(self, error);
        return;
    }
    self->job->record->id = id;
    uv_queue_work(self->server->loop, &self->work, create_files, after_creating);
}

static gpud_code check_quota(submission *self, gpud_error *error) {
    uint64_t held = self->job->user->spool_bytes;
    uint64_t quota = self->server->config->spool_per_user;
    uint64_t needed = bytes_needed(self);
    if (needed > quota) {
        return fail(error, GPUD_LIMIT,
                    "the job's inputs and result take %s, over your quota of %s (the daemon's "
                    "spool-per-user); use 'run', which stores nothing",
                    format_bytes(needed).text, format_bytes(quota).text);
    }
    if (held + needed > quota) {
        self->excess = held + needed - quota;
        return fail(error, GPUD_LIMIT,
                    "the job needs %s, and your queued jobs and unfetched results hold %s of your "
                    "%s quota; fetch results, or delete them with 'gpuctl rm job:ID'",
                    format_bytes(needed).text, format_bytes(held).text, format_bytes(quota).text);
    }
    return GPUD_OK;
}

static gpud_code drop_fetched_results(store_task *task, database *db, gpud_error *error) {
    submission *self = CONTAINER_OF(task, submission, task);
    return blob_rows_drop_fetched(db, self->job->record->uid, self->excess, &self->dropped, error);
}

/* Runs after the key's look-up, and again after each round that made some room. */
static void book_space(store_task *task) {
    submission *self = CONTAINER_OF(task, submission, task);
    bool in_vain = self->excess > 0 && self->dropped.count == 0;
    self->excess = 0;
    spool_release_dropped(&self->server->spool, &self->dropped, task->error.code == GPUD_OK);
    if (is_over(self, &task->error)) {
        return;
    }
    gpud_error error;
    if (job_check_user_limit(self->job, &error) != GPUD_OK ||
        check_quota(self, &error) != GPUD_OK) {
        if (self->excess > 0 && !in_vain) {
            store_write(self->server->store, task, drop_fetched_results, book_space);
        } else {
            is_over(self, &error);
        }
        return;
    }
    const Wire__Operation *operation = self->request->operation;
    for (size_t i = 0; i < operation->n_inputs; i++) {
        self->job->inputs[i] = spool_create(&self->server->spool, self->job->user,
                                            wire_array_bytes(operation->inputs[i]->type));
    }
    job_create_outputs(self->job);
    ids_take(self->call, on_id, self);
}

void verb_submit(call *from) {
    gpud_error error;
    job *created = NULL;
    if (job_create(from, from->request->submit, false, &created, &error) != GPUD_OK) {
        call_fail(from, &error);
        return;
    }
    submission *self = NEW(submission);
    self->call = from;
    self->server = from->server;
    self->request = from->request->submit;
    self->job = created;
    store_read(from->server->store, &self->task, find_key, book_space);
}
