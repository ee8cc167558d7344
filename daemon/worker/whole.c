/* Arrays move between the window and their place on the device in segments, over several lanes. */
#include "daemon/worker/whole.h"

#include "daemon/worker/verify.h"
#include "proto/array.h"

typedef struct move {
    char *array; /* on the device */
    uint64_t bytes;
    size_t input;
    bool outward, deliver;
} move;

static gpud_code queue_copy(lane *self, const move *order, byte_range range) {
    const backend *device = self->crew->job->context->device;
    char *place = order->array + range.offset;
    stream_mark before = order->outward ? MARK_COMPUTED : MARK_BEGIN;
    TRY(device->mark(self->stream, before, &self->error));
    TRY(device->copy(self->stream, order->outward ? self->host : place,
                     order->outward ? place : self->host, range.length, &self->error));
    return device->mark(self->stream, before + 1, &self->error);
}

static gpud_code move_segment(lane *self) {
    const crew *team = self->crew;
    const move *order = team->context;
    uint64_t offset = self->item * team->item_bytes;
    byte_range range = {offset, min_u64(team->item_bytes, order->bytes - offset)};
    phase which = order->outward ? PHASE_COPY_OUT : PHASE_COPY_IN;
    if (!order->outward) {
        TRY(task_fetch(team->job, self->index, order->input, range, self->host, &self->error));
        TRY(task_settle(team->job, self->index, &self->error));
    }
    TRY(stream_conclude(team->job->context->device, self->stream, queue_copy(self, order, range),
                        which, which, self->nanoseconds, &self->error));
    if (order->deliver) {
        TRY(task_deliver(team->job, self->index, range, self->host, &self->error));
    }
    return task_settle(team->job, self->index, &self->error);
}

static gpud_code move_array(whole_run *self, move order, pass_report *report, gpud_error *error) {
    window *host = NULL;
    TRY(workbench_window(self->bench, self->job, order.bytes, &host, error));
    uint64_t segment = min_u64(host->bytes, max_u64(host->bytes / MAX_LANES, LEAST_ITEM_BYTES));
    crew team = {.job = self->job,
                 .bench = self->bench,
                 .window = host,
                 .items = divide_up(order.bytes, segment),
                 .item_bytes = segment,
                 .room = host->bytes,
                 .work = move_segment,
                 .context = &order};
    return crew_run(&team, report, error);
}

static bool is_resident(const task *job, size_t input) {
    return (job->start->resident_inputs >> input) & 1U;
}

static uint64_t room_for(const gpud_array_type *type) {
    return array_bytes(type) + 1;
}

gpud_code whole_open(whole_run *self, task *job, workbench *bench, gpud_error *error) {
    const op_plan *plan = &job->plan;
    const backend *device = job->context->device;
    op_chunk *chunk = &self->chunk;
    *self = (whole_run){.job = job, .bench = bench};
    if (plan->is_formula) {
        chunk->box = formula_whole_box(&plan->formula);
    }
    TRY(workbench_stream(bench, device, 0, &self->stream, error));
    for (size_t i = 0; i < plan->input_count; i++) {
        void *memory = NULL;
        uint64_t bytes = room_for(&plan->inputs[i]);
        TRY(is_resident(job, i)
                ? residents_place(job->context->residents, job->start->input_blobs[i], bytes,
                                  self->stream, &memory, error)
                : device->allocate(self->stream, bytes, &memory, error));
        chunk->inputs[i] = memory;
    }
    uint64_t bytes = room_for(&plan->output);
    TRY(job->start->resident_output
            ? residents_place(job->context->residents, job->start->output_blob, bytes, self->stream,
                              &chunk->output, error)
            : device->allocate(self->stream, bytes, &chunk->output, error));
    if (plan->scratch_bytes > 0) {
        chunk->scratch_bytes = plan->scratch_bytes;
        TRY(device->allocate(self->stream, chunk->scratch_bytes, &chunk->scratch, error));
    }
    return device->finish(self->stream, error); /* other streams will use this memory */
}

static void release(const whole_run *self, const void *memory, uint64_t bytes) {
    if (memory != NULL) {
        self->job->context->device->release(self->stream, (void *)memory, bytes);
    }
}

void whole_close(whole_run *self) {
    const task *job = self->job;
    for (size_t i = 0; i < job->plan.input_count; i++) {
        release(self, is_resident(job, i) ? NULL : self->chunk.inputs[i],
                room_for(&job->plan.inputs[i]));
    }
    release(self, job->start->resident_output ? NULL : self->chunk.output,
            room_for(&job->plan.output));
    release(self, self->chunk.scratch, self->chunk.scratch_bytes);
    if (self->stream != NULL) { /* the ledger hands this memory on as soon as the job is reported */
        job->context->device->finish(self->stream, NULL);
        job->context->device->stream_rest(self->stream);
    }
}

static gpud_code load_input(whole_run *self, size_t index, pass_report *report, gpud_error *error) {
    task *job = self->job;
    move order = {(char *)self->chunk.inputs[index], array_bytes(&job->plan.inputs[index]), index};
    if (!is_resident(job, index)) {
        return move_array(self, order, report, error);
    }
    uint64_t blob = job->start->input_blobs[index];
    if (!residents_begin_load(job->context->residents, blob)) {
        return GPUD_OK;
    }
    gpud_code code = task_open_input(job, index, error);
    code = code == GPUD_OK ? move_array(self, order, report, error) : code;
    residents_end_load(job->context->residents, blob, code == GPUD_OK);
    return code;
}

static gpud_code queue_launch(whole_run *self, const op_plan *plan, op_chunk *chunk,
                              gpud_error *error) {
    const backend *device = self->job->context->device;
    TRY(device->mark(self->stream, MARK_COPIED_IN, error));
    TRY(device->launch(self->stream, plan, chunk, error));
    return device->mark(self->stream, MARK_COMPUTED, error);
}

static gpud_code compute(whole_run *self, const op_plan *plan, op_chunk chunk, bool verify,
                         pass_report *report, gpud_error *error) {
    const backend *device = self->job->context->device;
    TRY(stream_conclude(device, self->stream, queue_launch(self, plan, &chunk, error), PHASE_KERNEL,
                        PHASE_KERNEL, report->nanoseconds, error));
    return verify ? verify_whole(plan, &chunk, device, self->stream,
                                 self->job->context->settings->verify_memory, error)
                  : GPUD_OK;
}

/* The range lands in the first bytes of the scratch space. */
static gpud_code find_range(whole_run *self, bool verify, pass_report *report, gpud_error *error) {
    const backend *device = self->job->context->device;
    op_chunk chunk = self->chunk;
    chunk.output = chunk.scratch;
    chunk.scratch = (char *)chunk.scratch + ARRAY_ALIGNMENT;
    chunk.scratch_bytes -= ARRAY_ALIGNMENT;
    value_C range = {0};
    TRY(compute(self, self->job->survey, chunk, verify, report, error));
    TRY(device->copy(self->stream, &range, chunk.output, sizeof range, error));
    TRY(device->finish(self->stream, error));
    return plan_take_range(&self->job->plan, range, error);
}

static gpud_code store_output(whole_run *self, bool deliver, pass_report *report,
                              gpud_error *error) {
    move order = {self->chunk.output, array_bytes(&self->job->plan.output), 0, true, deliver};
    return move_array(self, order, report, error);
}

gpud_code whole_pass(whole_run *self, bool deliver, pass_report *report, gpud_error *error) {
    task *job = self->job;
    bool resident = job->start->resident_output;
    bool verify = (deliver || resident) && job->start->operation->verify;
    for (size_t i = 0; i < job->plan.input_count; i++) {
        TRY(load_input(self, i, report, error));
    }
    if (job->plan.needs_range) {
        TRY(find_range(self, verify, report, error));
    }
    TRY(compute(self, &job->plan, self->chunk, verify, report, error));
    if (!resident) {
        return store_output(self, deliver, report, error);
    }
    if (residents_begin_load(job->context->residents, job->start->output_blob)) {
        residents_end_load(job->context->residents, job->start->output_blob, true);
    }
    return GPUD_OK;
}

gpud_code whole_save(whole_run *self, pass_report *report, gpud_error *error) {
    return store_output(self, true, report, error);
}
