/* Makes and unmakes jobs. Every check that can refuse a request without the disk is here. */
#include "daemon/jobs/job.h"

#include <inttypes.h>

#include "daemon/arrays/names.h"
#include "daemon/memory.h"
#include "daemon/server.h"
#include "proto/array.h"
#include "proto/units.h"

gpud_code job_plan(const server *daemon, const Wire__Operation *operation, Wire__Plan **plan,
                   plan_memory *needs, gpud_error *error) {
    op_plan checked;
    TRY(op_make_plan(operation, &checked, error));
    *needs = plan_measure(&checked);
    uint64_t needed = needs->least;
    uint64_t largest = scheduler_largest_memory(&daemon->scheduler);
    if (daemon->scheduler.device_count > 0 && needed > largest) {
        return fail(
            error, GPUD_LIMIT, "%s needs %s of device memory%s, and the largest device has %s",
            checked.op->name, format_bytes(needed).text,
            checked.is_formula ? "" : " to hold its arrays whole", format_bytes(largest).text);
    }
    Wire__ArrayType type = array_to_wire(&checked.output);
    Wire__Plan described = WIRE__PLAN__INIT;
    described.outputs = (Wire__ArrayType *[]){&type};
    described.n_outputs = 1;
    *plan = must_have(message_clone(&described));
    return GPUD_OK;
}

static gpud_code check_envelope(const Wire__JobRequest *request, gpud_error *error) {
    ProtobufCBinaryData name = request->name;
    if (name.len > MAX_NAME_BYTES || (name.len > 0 && memchr(name.data, 0, name.len) != NULL)) {
        return fail(error, GPUD_INVALID, "a job's name has at most %d bytes, and no NUL",
                    MAX_NAME_BYTES);
    }
    if (request->key.len > MAX_KEY_BYTES) {
        return fail(error, GPUD_INVALID, "a request's key has at most %d bytes", MAX_KEY_BYTES);
    }
    return GPUD_OK;
}

static gpud_code check_inline_inputs(const Wire__JobRequest *request, gpud_error *error) {
    const Wire__Operation *operation = request->operation;
    for (size_t i = 0; i < request->n_inline_inputs; i++) {
        const Wire__Payload *payload = request->inline_inputs[i];
        if (payload->index >= operation->n_inputs || payload->data.len > MAX_INLINE_BYTES ||
            input_is_stored(operation->inputs[payload->index]) ||
            payload->data.len != wire_array_bytes(operation->inputs[payload->index]->type) ||
            payload_find(request->inline_inputs, i, payload->index) != NULL) {
            return fail(error, GPUD_INVALID,
                        "inline input %u is unknown, repeated, over %s, or not of its type's size",
                        payload->index, format_bytes(MAX_INLINE_BYTES).text);
        }
    }
    return GPUD_OK;
}

/* Adds up the arrays' sizes, and returns whether any must go through a ring. */
static bool measure_arrays(Wire__Job *record, const Wire__JobRequest *request) {
    bool needs_ring = false;
    for (size_t i = 0; i < record->operation->n_inputs; i++) {
        uint64_t bytes = wire_array_bytes(record->operation->inputs[i]->type);
        record->bytes_in += bytes;
        needs_ring |= bytes > 0 && !input_is_stored(record->operation->inputs[i]) &&
                      !payload_find(request->inline_inputs, request->n_inline_inputs, i);
    }
    for (size_t i = 0; i < record->plan->n_outputs; i++) {
        uint64_t bytes = wire_array_bytes(record->plan->outputs[i]);
        record->bytes_out += bytes;
        needs_ring |= record->attached && !job_names_result(record) && bytes > MAX_INLINE_BYTES;
    }
    return needs_ring;
}

job *job_from_row(server *daemon, const Wire__Job *row) {
    job *self = NEW(job);
    self->server = daemon;
    self->user = users_get(&daemon->users, row->uid);
    self->user->jobs++;
    self->record = must_have(message_clone(row));
    int64_t age_us = wall_clock_us() - row->submitted_at;
    self->submitted_ns = monotonic_ns() - (age_us > 0 ? (uint64_t)age_us * 1000 : 0);
    TAILQ_INIT(&self->waiters);
    return self;
}

static void set_claim(job *self, plan_memory needs) {
    bool has_stored = job_names_result(self->record);
    for (size_t i = 0; i < self->record->operation->n_inputs; i++) {
        has_stored = has_stored || input_is_stored(self->record->operation->inputs[i]);
    }
    self->resident =
        has_stored && needs.whole <= scheduler_largest_memory(&self->server->scheduler);
    self->claim = (claim){.user = &self->user->order,
                          .memory_least = self->resident ? needs.whole : needs.least,
                          .memory_wanted = self->resident ? needs.whole : needs.wanted,
                          .attached = self->record->attached};
}

gpud_code job_prepare_claim(job *self, gpud_error *error) {
    op_plan plan;
    TRY(op_make_plan(self->record->operation, &plan, error));
    set_claim(self, plan_measure(&plan));
    return GPUD_OK;
}

gpud_code job_create(call *from, const Wire__JobRequest *request, bool attached, job **out,
                     gpud_error *error) {
    TRY(check_envelope(request, error));
    Wire__Timings timings = WIRE__TIMINGS__INIT;
    Wire__Job row = WIRE__JOB__INIT;
    plan_memory needs;
    TRY(job_plan(from->server, request->operation, &row.plan, &needs, error));
    ProtobufCBinaryData op_name = request->operation->op;
    row.op = must_have(strndup((const char *)op_name.data, op_name.len));
    row.name = request->name.len > 0 ? request->name : op_name;
    row.uid = from->user->uid;
    row.user = bytes_from_string(from->user->name);
    row.kind = GPUD_KIND_OP;
    row.state = GPUD_PENDING;
    row.attached = attached;
    row.submitted_at = wall_clock_us();
    row.timings = &timings;
    row.operation = request->operation;
    job *self = job_from_row(from->server, &row);
    free(row.op);
    message_free(row.plan);
    set_claim(self, needs);

    for (size_t i = 0; i < MAX_INPUTS; i++) {
        self->inputs[i] =
            from->stored[i] != NULL ? spool_hold(&from->server->spool, from->stored[i]->id) : NULL;
    }
    gpud_code code = check_inline_inputs(request, error);
    if (code == GPUD_OK && job_names_result(self->record)) {
        code = names_check_new(from->user, request->operation->store_as, error);
    }
    if (code == GPUD_OK && measure_arrays(self->record, request)) {
        code = buffer_borrow(from->connection, request->ring, &self->ring, error);
    }
    if (code != GPUD_OK) {
        job_destroy(self, false);
        return code;
    }
    *out = self;
    return GPUD_OK;
}

void job_destroy(job *self, bool keep_blobs) {
    if (self == NULL) {
        return;
    }
    spool *blobs = &self->server->spool;
    for (size_t i = 0; !keep_blobs && i < MAX_INPUTS; i++) {
        spool_release(blobs, self->inputs[i]);
    }
    if (!keep_blobs) {
        spool_release(blobs, self->output);
    }
    buffer_give_back(&self->ring);
    self->user->jobs -= !job_state_is_final(job_state(self));
    message_free(self->record);
    free(self);
}

gpud_code job_check_user_limit(const job *self, gpud_error *error) {
    uint64_t limit = self->server->config->jobs_per_user;
    if (self->user->jobs > limit) {
        return fail(error, GPUD_LIMIT,
                    "you already have %" PRIu64 " jobs in the queue (the daemon's jobs-per-user); "
                    "wait for some, or cancel them",
                    limit);
    }
    return GPUD_OK;
}

void job_create_output(job *self) {
    self->output = spool_create(&self->server->spool, self->user, self->record->bytes_out);
}

bool input_is_stored(const Wire__Input *input) {
    return input->array.len > 0 || input->job != 0;
}

bool job_names_result(const Wire__Job *record) {
    return record->operation != NULL && record->operation->store_as.len > 0;
}

gpud_state job_state(const job *self) {
    return (gpud_state)self->record->state;
}

void job_set_device(job *self, const device *where) {
    Wire__Job *record = self->record;
    for (size_t i = 0; i < record->n_device_uuids; i++) {
        free(record->device_uuids[i]);
    }
    free((void *)record->device_uuids);
    free(record->devices);
    record->n_devices = record->n_device_uuids = where != NULL;
    record->devices = NEW(uint32_t);
    record->device_uuids = NEW(char *);
    if (where != NULL) {
        record->devices[0] = where->index;
        record->device_uuids[0] = COPY_STRING(where->uuid);
    }
}

void job_set_text(char **field, const char *text) {
    if (*field != protobuf_c_empty_string) {
        free(*field);
    }
    *field = text != NULL ? COPY_STRING(text) : (char *)protobuf_c_empty_string;
}
