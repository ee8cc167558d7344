/* Moves bytes between a job's arrays and its window. A transfer's id is the lane that waits for
 * it. A client that answers falsely spoils only its own result. */
#include "daemon/worker/task.h"

#include "daemon/memory.h"
#include "daemon/store/blob_file.h"
#include "proto/array.h"
#include "proto/files.h"
#include "proto/units.h"

task *task_create(const worker_context *context, Worker__Order *order, window *ring) {
    task *self = NEW(task);
    self->context = context;
    self->order = order;
    self->start = order->start;
    self->ring = ring;
    for (size_t i = 0; i < MAX_INPUTS; i++) {
        self->inputs[i].fd = -1;
    }
    for (size_t i = 0; i < MAX_OUTPUTS; i++) {
        self->outputs[i].fd = -1;
    }
    monitor_init(&self->monitor);
    return self;
}

void task_destroy(task *self) {
    for (size_t i = 0; i < MAX_INPUTS; i++) {
        file_close(&self->inputs[i].fd);
    }
    for (size_t i = 0; i < MAX_OUTPUTS; i++) {
        file_close(&self->outputs[i].fd);
        free(self->outputs[i].data);
    }
    monitor_destroy(&self->monitor);
    message_free(self->order);
    free(self);
}

gpud_code task_open(task *self, gpud_error *error) {
    const Worker__Start *start = self->start;
    int spool = self->context->spool;
    TRY(op_make_plan(start->operation, &self->plan, error));
    for (size_t i = 0; i < self->plan.input_count; i++) {
        const Wire__Payload *payload =
            payload_find(start->inline_inputs, start->n_inline_inputs, i);
        if (i < start->n_input_blobs) {
            TRY(blob_file_open(spool, start->input_blobs[i], &self->inputs[i].fd, error));
        } else if (payload != NULL) {
            self->inputs[i].data = payload->data.data;
        }
    }
    for (size_t i = 0; i < self->plan.output_count; i++) {
        uint64_t bytes = array_bytes(&self->plan.outputs[i]);
        if (i < start->n_output_blobs) {
            TRY(blob_file_create(spool, start->output_blobs[i], bytes, &self->outputs[i].fd,
                                 error));
        } else if (bytes <= MAX_INLINE_BYTES) {
            self->outputs[i].data = NEW_ARRAY(uint8_t, bytes);
        }
    }
    return GPUD_OK;
}

gpud_code task_sync(task *self, gpud_error *error) {
    int fds[MAX_OUTPUTS];
    size_t count = min_u64(self->start->n_output_blobs, MAX_OUTPUTS);
    for (size_t i = 0; i < count; i++) {
        fds[i] = self->outputs[i].fd;
    }
    return blob_files_sync(self->context->spool, fds, count, error);
}

static void ask_client(task *self, uint32_t lane, span part, bool is_output) {
    monitor_enter(&self->monitor);
    self->unanswered[lane]++;
    monitor_leave(&self->monitor);

    Wire__Transfer transfer = WIRE__TRANSFER__INIT;
    transfer.id = lane;
    transfer.is_output = is_output;
    transfer.index = (uint32_t)part.index;
    transfer.array_offset = part.offset;
    transfer.ring_offset = (uint64_t)(part.host - self->ring->host);
    transfer.length = part.length;
    Worker__Question question = WORKER__QUESTION__INIT;
    question.job = self->start->job;
    question.transfer = &transfer;
    Worker__Notice notice = WORKER__NOTICE__INIT;
    notice.body_case = WORKER__NOTICE__BODY_TRANSFER;
    notice.transfer = &question;
    uplink_send(self->context->uplink, &notice);
}

gpud_code task_fetch(task *self, uint32_t lane, span input, gpud_error *error) {
    const port *from = &self->inputs[input.index];
    if (from->fd >= 0) {
        return file_read_at(from->fd, input.host, input.length, input.offset, BLOB_FILE_NAME,
                            error);
    }
    if (from->data != NULL) {
        memcpy(input.host, from->data + input.offset, input.length);
    } else if (input.length > 0) {
        ask_client(self, lane, input, false);
    }
    return GPUD_OK;
}

gpud_code task_deliver(task *self, uint32_t lane, span output, gpud_error *error) {
    const port *to = &self->outputs[output.index];
    if (to->fd >= 0) {
        return file_write_at(to->fd, output.host, output.length, output.offset, BLOB_FILE_NAME,
                             error);
    }
    if (to->data != NULL) {
        memcpy(to->data + output.offset, output.host, output.length);
    } else if (output.length > 0) {
        ask_client(self, lane, output, true);
    }
    return GPUD_OK;
}

gpud_code task_settle(task *self, uint32_t lane, gpud_error *error) {
    uint64_t patience = self->context->stall_timeout_ms * NS_PER_MS;
    uint64_t deadline = monotonic_ns() + patience;
    gpud_code code = GPUD_OK;
    monitor_enter(&self->monitor);
    while (code == GPUD_OK && self->failure.code == GPUD_OK && self->unanswered[lane] > 0) {
        if (!monitor_wait_until(&self->monitor, deadline)) {
            code = fail(error, GPUD_IO,
                        "the client moved no data for %s; 'submit' does not need it to stay awake",
                        format_duration(patience).text);
        }
    }
    if (self->failure.code != GPUD_OK) {
        *error = self->failure;
        code = error->code;
    }
    monitor_leave(&self->monitor);
    return code;
}

void task_stop(task *self, const gpud_error *why) {
    monitor_enter(&self->monitor);
    if (self->failure.code == GPUD_OK) {
        self->failure = *why;
    }
    monitor_wake_and_leave(&self->monitor);
}

void task_take_answer(task *self, uint64_t transfer) {
    monitor_enter(&self->monitor);
    if (transfer < MAX_LANES && self->unanswered[transfer] > 0) {
        self->unanswered[transfer]--;
    }
    monitor_wake_and_leave(&self->monitor);
}
