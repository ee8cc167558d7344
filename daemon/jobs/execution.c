/* When a worker dies, nobody knows which job was at fault. All of its jobs run again, each alone
 * on a device, and only one that brings its worker down while alone is blamed. */
#include "daemon/jobs/execution.h"

#include <inttypes.h>

#include "daemon/arrays/names.h"
#include "daemon/jobs/lifecycle.h"
#include "daemon/jobs/view.h"
#include "daemon/log.h"
#include "daemon/memory.h"
#include "daemon/server.h"

/* A kill from outside says little about the job, unless it keeps happening, as it does when the
 * kernel runs out of memory. */
#define KILLS_BEFORE_BLAME 10
/* A worker's transfer ids are below this. The client's also hold the attempt, so that a late
 * answer to a dead worker's question is never taken for an answer to its successor's. */
#define TRANSFER_IDS (UINT64_C(1) << 32)

static process *worker_of(const job *self) {
    return self->server->devices[self->claim.device].worker;
}

static bool input_is_resident(const job *self, size_t index) {
    return self->resident && self->inputs[index] != NULL &&
           input_is_stored(self->record->operation->inputs[index]);
}

static bool output_is_resident(const job *self) {
    return self->resident && job_names_result(self->record);
}

static void start(job *self) {
    device *target = &self->server->devices[self->claim.device];
    uint64_t inputs[MAX_INPUTS] = {0};
    Worker__Start order = WORKER__START__INIT;
    order.job = self->record->id;
    order.slot = self->claim.stream;
    order.memory = self->claim.memory;
    order.operation = self->record->operation;
    order.input_blobs = inputs;
    order.n_input_blobs = order.operation->n_inputs;
    for (size_t i = 0; i < MAX_INPUTS; i++) {
        inputs[i] = self->inputs[i] != NULL ? self->inputs[i]->id : 0;
        if (input_is_resident(self, i)) {
            order.resident_inputs |= 1U << i;
            residency_pin(target, self->inputs[i]);
        }
    }
    order.output_blob = self->output != NULL ? self->output->id : 0;
    order.resident_output = output_is_resident(self);
    order.report_before_saving = self->record->attached;
    if (order.resident_output) {
        residency_pin(target, self->output);
    }
    residency_make_room(target);
    if (self->client != NULL) {
        order.inline_inputs = self->client->request->run->inline_inputs;
        order.n_inline_inputs = self->client->request->run->n_inline_inputs;
    }
    if (self->client != NULL && self->ring != NULL) {
        device_lend_ring(target, self->ring);
        order.ring = self->ring->id;
        Wire__JobId id = WIRE__JOB_ID__INIT;
        id.id = order.job;
        call_send(self->client, REPLY_WITH(STARTED, started, &id));
    }
    self->in_worker = true;
    self->unanswered = 0;
    job_set_device(self, target);
    job_apply(self, JOB_START, NULL, NULL);
    process_send(target->worker, ORDER_WITH(START, start, &order), -1);
}

static void place_jobs(uv_prepare_t *handle) {
    server *daemon = handle->data;
    uv_prepare_stop(handle);
    for (claim *placed; !daemon->stopping && (placed = scheduler_next(&daemon->scheduler));) {
        if (device_prepare(&daemon->devices[placed->device])) {
            start(CONTAINER_OF(placed, job, claim));
        }
    }
}

void execution_init(server *daemon) {
    uv_prepare_init(daemon->loop, &daemon->placing);
    daemon->placing.data = daemon;
}

void execution_wake(server *daemon) {
    uv_prepare_start(&daemon->placing, place_jobs);
}

static job *job_in_slot(const device *on, uint32_t slot) {
    claim *placed = on->server->scheduler.devices[on->index].running[slot];
    return placed != NULL ? CONTAINER_OF(placed, job, claim) : NULL;
}

void execution_start_placed(device *ready) {
    for (uint32_t slot = 0; slot < SCHEDULER_MAX_STREAMS; slot++) {
        job *placed = job_in_slot(ready, slot);
        if (placed != NULL) {
            start(placed);
        }
    }
}

static void unpin_inputs(job *self) {
    for (size_t i = 0; i < MAX_INPUTS; i++) {
        if (input_is_resident(self, i)) {
            residency_unpin(&self->server->devices[self->claim.device], self->inputs[i]);
        }
    }
}

static void leave_worker(job *self) {
    self->in_worker = false;
    unpin_inputs(self);
    if (output_is_resident(self)) {
        residency_unpin(&self->server->devices[self->claim.device], self->output);
    }
}

/* The job has ended, and no worker uses its inputs or its client's ring any more. */
static void answer_client(job *self, const Worker__Outcome *outcome) {
    buffer_give_back(&self->ring);
    for (size_t i = 0; self->record->attached && i < MAX_INPUTS; i++) {
        spool_release(&self->server->spool, self->inputs[i]);
        self->inputs[i] = NULL;
    }
    call *client = self->client;
    if (client == NULL) {
        return;
    }
    self->client = NULL;
    job_view view;
    Wire__Finished finished = WIRE__FINISHED__INIT;
    finished.job = view_of_job(&view, self, client);
    if (outcome != NULL && job_state(self) == GPUD_COMPLETED) {
        finished.inline_outputs = outcome->inline_outputs;
        finished.n_inline_outputs = outcome->n_inline_outputs;
    }
    Wire__Reply reply = REPLY_WITH(FINISHED, finished, &finished);
    if (job_state(self) == GPUD_COMPLETED && job_names_result(self->record)) {
        names_bind_and_reply(client, self->record, self->output, &reply);
    } else {
        call_reply(client, reply);
    }
}

/* The job has ended, and no worker has it. */
static void wind_up(job *self, const Worker__Outcome *outcome) {
    job_release_claim(self);
    if (self->output != NULL) {
        bool whole = job_state(self) == GPUD_COMPLETED && outcome != NULL && outcome->error == NULL;
        if (!whole && self->output->state == BLOB_SAVING && self->output->references > 1) {
            log_line("the result of job %" PRIu64 " was lost before it reached the disk",
                     self->record->id);
        }
        spool_set_state(&self->server->spool, self->output, whole ? BLOB_STORED : BLOB_LOST);
    }
    answer_client(self, outcome);
}

static void send_cancel(const job *self) {
    Wire__JobId id = WIRE__JOB_ID__INIT;
    id.id = self->record->id;
    process_send(worker_of(self), ORDER_WITH(CANCEL, cancel, &id), -1);
}

void execution_stop_saving(spool *blobs, blob *unwanted) {
    const job *maker = id_map_get(&CONTAINER_OF(blobs, server, spool)->jobs_by_id, unwanted->maker);
    if (maker != NULL && maker->in_worker) {
        send_cancel(maker);
    }
}

void execution_stop(job *self) {
    if (!self->in_worker) {
        wind_up(self, NULL);
    } else if (job_state(self) != GPUD_COMPLETED) {
        send_cancel(self);
    }
}

/* The job that a worker speaks of, if it really has it. */
static job *job_in_worker(const device *from, uint64_t id) {
    job *found = id_map_get(&from->server->jobs_by_id, id);
    return found != NULL && found->in_worker && found->claim.device == from->index ? found : NULL;
}

void execution_take_outcome(device *from, const Worker__Outcome *outcome) {
    job *self = job_in_worker(from, outcome->job);
    if (self == NULL || outcome->timings == NULL || outcome->report == NULL) {
        return;
    }
    Wire__Job *record = self->record;
    record->timings->compile = outcome->timings->compile;
    record->timings->copy_in = outcome->timings->copy_in;
    record->timings->kernel = outcome->timings->kernel;
    record->timings->copy_out = outcome->timings->copy_out;
    record->device_time = outcome->device_time;
    message_free(record->report);
    record->report = must_have(message_clone(outcome->report));
    if (outcome->error == NULL) {
        job_apply(self, JOB_SUCCEED, NULL, NULL);
    } else {
        bool memory = outcome->error->code == GPUD_NO_MEMORY;
        job_apply(self, memory ? JOB_RUN_OUT_OF_MEMORY : JOB_FAIL, NULL, outcome->error->message);
    }
    if (!outcome->saving) {
        leave_worker(self);
        wind_up(self, outcome);
    } else if (job_state(self) == GPUD_COMPLETED) {
        spool_set_state(&self->server->spool, self->output, BLOB_SAVING);
        unpin_inputs(self);
        answer_client(self, outcome);
    }
    journal_note_change(self);
}

static bool is_to_blame(job *self, const process_end *crash) {
    bool was_alone = self->claim.alone;
    self->claim.alone = true;
    return was_alone &&
           (!crash->killed_from_outside || ++self->workers_killed >= KILLS_BEFORE_BLAME);
}

void execution_evacuate(device *from, const process_end *crash) {
    for (uint32_t slot = 0; slot < SCHEDULER_MAX_STREAMS; slot++) {
        job *self = job_in_slot(from, slot);
        if (self == NULL) {
            continue;
        }
        bool was_in_worker = self->in_worker;
        self->in_worker = false;
        job_release_claim(self);
        if (job_state_is_final(job_state(self))) {
            wind_up(self, NULL);
            journal_note_change(self);
        } else if (was_in_worker && crash != NULL && is_to_blame(self, crash)) {
            gpud_error error;
            error_set(&error, GPUD_DEVICE, "its worker died while running it alone: %s",
                      crash->why.message);
            job_apply(self, JOB_FAIL, "it crashed its worker", error.message);
        } else {
            if (was_in_worker) {
                job_apply(self, JOB_INTERRUPT, NULL, NULL);
            }
            job_enqueue(self);
        }
    }
}

void execution_take_question(device *from, const Worker__Question *question) {
    job *self = job_in_worker(from, question->job);
    if (self != NULL && self->client != NULL && job_state(self) == GPUD_RUNNING &&
        question->transfer != NULL && question->transfer->id < TRANSFER_IDS) {
        Wire__Transfer transfer = *question->transfer;
        self->unanswered++;
        transfer.id += (uint64_t)self->record->attempts * TRANSFER_IDS;
        call_send(self->client, REPLY_WITH(TRANSFER, transfer, &transfer));
    }
}

static void on_transfer_done(call *client, const Wire__TransferDone *done) {
    job *self = client->context;
    if (job_state(self) != GPUD_RUNNING || done->id / TRANSFER_IDS != self->record->attempts ||
        self->unanswered == 0) {
        return;
    }
    self->unanswered--;
    if (done->error != NULL) {
        gpud_error error;
        error_from_wire(done->error, &error);
        job_apply(self, JOB_FAIL, "its client could not read or write a file", error.message);
        return;
    }
    Worker__Answer answer = WORKER__ANSWER__INIT;
    answer.job = self->record->id;
    answer.transfer = done->id % TRANSFER_IDS;
    process_send(worker_of(self), ORDER_WITH(ANSWER, answer, &answer), -1);
}

static void on_client_gone(call *client) {
    job *self = client->context;
    bool stopping = self->server->stopping;
    self->client = NULL;
    call_conclude(client, &(gpud_error){0});
    job_apply(self, stopping ? JOB_FAIL : JOB_CANCEL,
              stopping ? "the daemon was stopped" : "its client went away", NULL);
}

void execution_attach(job *self, call *client) {
    self->client = client;
    client->context = self;
    client->on_abandon = on_client_gone;
    client->on_transfer_done = on_transfer_done;
}
