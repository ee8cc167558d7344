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
    self->output.fd = -1;
    monitor_init(&self->monitor);
    return self;
}

void task_destroy(task *self) {
    for (size_t i = 0; i < MAX_INPUTS; i++) {
        file_close(&self->inputs[i].fd);
    }
    file_close(&self->output.fd);
    free(self->output.data);
    free(self->survey);
    monitor_destroy(&self->monitor);
    message_free(self->order);
    free(self);
}

gpud_code task_open_input(task *self, size_t index, gpud_error *error) {
    return blob_file_open(self->context->spool, self->start->input_blobs[index],
                          &self->inputs[index].fd, error);
}

gpud_code task_open(task *self, gpud_error *error) {
    const Worker__Start *start = self->start;
    TRY(op_make_plan(start->operation, &self->plan, error));
    if (self->plan.needs_range) {
        self->survey = NEW(op_plan);
        plan_make_survey(&self->plan, self->survey);
    } else {
        TRY(plan_check_bins(&self->plan, error));
    }
    for (size_t i = 0; i < self->plan.input_count; i++) {
        const Wire__Payload *payload =
            payload_find(start->inline_inputs, start->n_inline_inputs, i);
        if (payload != NULL) {
            self->inputs[i].data = payload->data.data;
        } else if (start->input_blobs[i] != 0 && !((start->resident_inputs >> i) & 1U)) {
            TRY(task_open_input(self, i, error));
        }
    }
    uint64_t bytes = array_bytes(&self->plan.output);
    if (start->output_blob != 0) {
        return blob_file_create(self->context->spool, start->output_blob, bytes,
                                self->context->settings->min_free_space, &self->output.fd, error);
    }
    if (bytes <= MAX_INLINE_BYTES) {
        self->output.data = NEW_ARRAY(uint8_t, bytes);
    }
    return GPUD_OK;
}

gpud_code task_publish(task *self, gpud_error *error) {
    return blob_files_publish(self->context->spool, &self->start->output_blob, &self->output.fd,
                              self->start->output_blob != 0, error);
}

static void ask_client(task *self, uint32_t lane, bool is_output, size_t index, byte_range part,
                       const char *host) {
    monitor_enter(&self->monitor);
    self->unanswered[lane]++;
    monitor_leave(&self->monitor);

    Wire__Transfer transfer = WIRE__TRANSFER__INIT;
    transfer.id = lane;
    transfer.is_output = is_output;
    transfer.index = (uint32_t)index;
    transfer.array_offset = part.offset;
    transfer.ring_offset = (uint64_t)(host - self->ring->host);
    transfer.length = part.length;
    Worker__Question question = WORKER__QUESTION__INIT;
    question.job = self->start->job;
    question.transfer = &transfer;
    Worker__Notice notice = WORKER__NOTICE__INIT;
    notice.body_case = WORKER__NOTICE__BODY_TRANSFER;
    notice.transfer = &question;
    uplink_send(self->context->uplink, &notice);
}

gpud_code task_fetch(task *self, uint32_t lane, size_t input, byte_range range, char *host,
                     gpud_error *error) {
    const port *from = &self->inputs[input];
    if (from->fd >= 0) {
        return file_read_at(from->fd, host, range.length, range.offset, BLOB_FILE_NAME, error);
    }
    if (from->data != NULL) {
        memcpy(host, from->data + range.offset, range.length);
    } else if (range.length > 0) {
        ask_client(self, lane, false, input, range, host);
    }
    return GPUD_OK;
}

gpud_code task_deliver(task *self, uint32_t lane, byte_range range, const char *host,
                       gpud_error *error) {
    const port *to = &self->output;
    if (to->fd >= 0) {
        return file_write_at(to->fd, host, range.length, range.offset, BLOB_FILE_NAME, error);
    }
    if (to->data != NULL) {
        memcpy(to->data + range.offset, host, range.length);
    } else if (range.length > 0) {
        ask_client(self, lane, true, 0, range, host);
    }
    return GPUD_OK;
}

gpud_code task_settle(task *self, uint32_t lane, gpud_error *error) {
    uint64_t patience = self->context->settings->stall_timeout_ms * NS_PER_MS;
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
