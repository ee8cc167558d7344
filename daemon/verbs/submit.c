/* submit: a durable job. The steps, from the bottom of this file up, are:
 *
 *     look for the key -> make room in the quota -> take an id -> create the inputs' files
 *     -> receive the inputs -> sync them -> commit the rows -> reply
 *
 * A put takes the same steps, but commits only a name for its input, and makes no job.
 *
 * Until the commit nobody else knows of the job, and a failure at any step undoes it all. */
#include "daemon/arrays/names.h"
#include "daemon/arrays/quota.h"
#include "daemon/connections/pump.h"
#include "daemon/jobs/inputs.h"
#include "daemon/jobs/lifecycle.h"
#include "daemon/jobs/view.h"
#include "daemon/memory.h"
#include "daemon/server.h"
#include "daemon/store/blob_file.h"
#include "daemon/store/job_rows.h"
#include "daemon/verbs/verbs.h"
#include "proto/files.h"

typedef struct submission {
    call *call;
    server *server;
    const Wire__JobRequest *request;
    job *job;
    uint64_t earlier_id; /* of a job with the same key */
    bool is_put;
    /* The inputs that this request brings. */
    uint32_t indices[MAX_INPUTS];
    uint64_t blobs[MAX_INPUTS];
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

static blob *named_blob(const submission *self) {
    return self->is_put ? self->job->inputs[0] : self->job->output;
}

static gpud_code commit(store_task *task, database *db, gpud_error *error) {
    submission *self = CONTAINER_OF(task, submission, task);
    /* A retry may have overtaken its original. */
    TRY(job_rows_find_key(db, self->job->record->uid, self->request->key, &self->earlier_id,
                          error));
    if (self->earlier_id != 0) {
        return GPUD_OK;
    }
    const job *made = self->job;
    const Wire__Job *record = made->record;
    if (job_names_result(record)) {
        TRY(names_save(db, record, named_blob(self), error));
    }
    if (self->is_put) {
        return GPUD_OK;
    }
    TRY(job_rows_save(db, record, self->request->key, error));
    for (uint32_t i = 0; i < record->operation->n_inputs; i++) {
        const blob *input = made->inputs[i];
        TRY(blob_rows_add(
            db, &(blob_row){record->id, false, i, input->id, input->owner->uid, input->bytes},
            error));
    }
    return blob_rows_add(
        db, &(blob_row){record->id, true, 0, made->output->id, record->uid, made->output->bytes},
        error);
}

static void after_commit(store_task *task) {
    submission *self = CONTAINER_OF(task, submission, task);
    if (task->error.code != GPUD_OK || self->earlier_id != 0) {
        is_over(self, &task->error);
        return;
    }
    for (size_t i = 0; i < self->fd_count; i++) {
        spool_set_state(&self->server->spool, self->job->inputs[self->indices[i]], BLOB_STORED);
    }
    if (job_names_result(self->job->record)) {
        names_bind(self->server, self->job->record, named_blob(self));
    }
    if (self->is_put) {
        job_destroy(self->job, false);
        call_conclude(self->call, &task->error);
    } else {
        job_register(self->job);
        job_enqueue(self->job);
        view_reply(self->call, self->job->record, self->job);
    }
    free(self);
}

static void sync_files(uv_work_t *work) {
    submission *self = CONTAINER_OF(work, submission, work);
    blob_files_publish(self->server->spool.folder, self->blobs, self->fds, self->fd_count,
                       &self->error);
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
    uint64_t bytes = self->is_put ? 0 : blob_charge(self->job->record->bytes_out);
    for (size_t i = 0; i < self->request->operation->n_inputs; i++) {
        const Wire__Input *input = self->request->operation->inputs[i];
        bytes += input_is_stored(input) ? 0 : blob_charge(wire_array_bytes(input->type));
    }
    return bytes;
}

/* The result's space is claimed now too, so that an accepted job does not fail for the lack of it.
 */
static gpud_code create_each_file(submission *self, gpud_error *error) {
    int folder = self->server->spool.folder;
    uint64_t spare = self->server->config->min_free_space;
    TRY(blob_check_space(folder, bytes_needed(self), spare, error));
    for (uint32_t i = 0; i < self->request->operation->n_inputs; i++) {
        const blob *input = self->job->inputs[i];
        const Wire__Payload *payload = inline_input(self, i);
        if (input_is_stored(self->request->operation->inputs[i])) {
            continue;
        }
        self->indices[self->fd_count] = i;
        self->blobs[self->fd_count] = input->id;
        int *fd = &self->fds[self->fd_count++];
        TRY(blob_file_create(folder, input->id, input->bytes, spare, fd, error));
        if (payload != NULL) {
            TRY(file_write_at(*fd, payload->data.data, input->bytes, 0, BLOB_FILE_NAME, error));
        }
    }
    const blob *output = self->job->output;
    int fd = -1;
    gpud_code code = output != NULL
                         ? blob_file_create(folder, output->id, output->bytes, spare, &fd, error)
                         : GPUD_OK;
    file_close(&fd);
    return code;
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
        for (size_t i = 0; i < self->fd_count; i++) {
            uint32_t index = self->indices[i];
            if (inline_input(self, index) == NULL) {
                order.arrays[order.count++] =
                    (pump_array){index, self->fds[i], self->job->inputs[index]->bytes};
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

static void on_room(void *context, const gpud_error *outcome) {
    submission *self = context;
    if (is_over(self, outcome)) {
        return;
    }
    const Wire__Operation *operation = self->request->operation;
    for (size_t i = 0; i < operation->n_inputs; i++) {
        if (self->job->inputs[i] == NULL) {
            self->job->inputs[i] = spool_create(&self->server->spool, self->job->user,
                                                wire_array_bytes(operation->inputs[i]->type));
        }
    }
    if (self->is_put) {
        uv_queue_work(self->server->loop, &self->work, create_files, after_creating);
    } else {
        job_create_output(self->job);
        ids_take(self->call, on_id, self);
    }
}

static void begin(call *from) {
    gpud_error error;
    job *created = NULL;
    bool is_put = from->request->body_case == WIRE__REQUEST__BODY_PUT;
    const Wire__JobRequest *request = is_put ? from->request->put : from->request->submit;
    if (job_create(from, request, false, &created, &error) != GPUD_OK) {
        call_fail(from, &error);
        return;
    }
    if (is_put && (strcmp(created->record->op, "copy") != 0 || !job_names_result(created->record) ||
                   request->key.len > 0)) {
        job_destroy(created, false);
        call_refuse(from, GPUD_INVALID, "a put is a copy, with a name to store it as and no key");
        return;
    }
    submission *self = NEW(submission);
    self->call = from;
    self->server = from->server;
    self->request = request;
    self->job = created;
    self->is_put = is_put;
    if (!is_put && job_check_user_limit(created, &self->error) != GPUD_OK) {
        is_over(self, &self->error);
    } else {
        quota_book(from, bytes_needed(self), on_room, self);
    }
}

typedef struct key_search {
    store_task task;
    call *call;
    uint64_t id;
} key_search;

static gpud_code find_key(store_task *task, database *db, gpud_error *error) {
    key_search *self = CONTAINER_OF(task, key_search, task);
    return job_rows_find_key(db, self->call->user->uid, self->call->request->submit->key, &self->id,
                             error);
}

static void after_finding_key(store_task *task) {
    key_search *self = CONTAINER_OF(task, key_search, task);
    if (task->error.code != GPUD_OK) {
        call_fail(self->call, &task->error);
    } else if (self->id != 0) {
        view_look_up(self->call, self->id, view_reply);
    } else {
        inputs_bind(self->call, begin);
    }
    free(self);
}

/* A repeated request is known by its key alone: its first coming may have replaced its inputs. */
void verb_submit(call *from) {
    key_search *self = NEW(key_search);
    self->call = from;
    store_read(from->server->store, &self->task, find_key, after_finding_key);
}

void verb_put(call *from) {
    begin(from);
}
