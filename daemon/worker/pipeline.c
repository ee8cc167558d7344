/* A lane is a thread with a stream and a part of the window. It takes the next chunk through
 * fetch, copy in, kernel, copy out and deliver, one step after another; the overlap comes from
 * running several lanes. Memory use is set by the window, never by the arrays. */
#include "daemon/worker/pipeline.h"

#include <stdatomic.h>

#include "daemon/worker/verify.h"

/* Up to here, a kernel that reads host memory in place beats the copies. */
#define IN_PLACE_BYTES (256 * KIB)
/* Below this, a chunk's messages and launches cost more than its overlap gains. */
#define LEAST_CHUNK_BYTES (512 * KIB)
#define WANTED_LANES 4

typedef struct pass {
    task *job;
    const window *window;
    bool deliver, in_place;
    uint64_t elements, chunk_elements, chunk_bytes, chunks;
    _Atomic uint64_t next_chunk;
} pass;

typedef struct lane {
    pass *pass;
    uint32_t index;
    backend_stream *stream;
    pthread_t thread;
    op_chunk host, device;
    uint64_t nanoseconds[PHASE_COUNT];
    uint64_t failed_chunk;
    gpud_error error;
} lane;

workbench workbench_make(void) {
    return (workbench){.small = window_make(-1, IN_PLACE_BYTES),
                       .large = window_make(-1, PIPELINE_BYTES)};
}

void workbench_destroy(workbench *self, const backend *device) {
    for (size_t i = 0; i < MAX_LANES; i++) {
        device->stream_destroy(self->streams[i]);
    }
    window_destroy(&self->small, device);
    window_destroy(&self->large, device);
}

/* Lays a chunk's arrays out one after another from `base`. */
// NOLINTNEXTLINE(readability-non-const-parameter): the outputs are written through it
static op_chunk lay_out(const pass *run, char *base) {
    const op_plan *plan = &run->job->plan;
    op_chunk chunk = {0};
    for (size_t i = 0; i < plan->input_count; i++) {
        chunk.inputs[i] = base;
        base += run->chunk_elements * gpud_dtype_size(plan->inputs[i].dtype);
    }
    for (size_t i = 0; i < plan->output_count; i++) {
        chunk.outputs[i] = base;
        base += run->chunk_elements * gpud_dtype_size(plan->outputs[i].dtype);
    }
    return chunk;
}

static span span_of(const lane *self, bool is_output, size_t index, uint64_t first) {
    const op_plan *plan = &self->pass->job->plan;
    uint64_t size = gpud_dtype_size((is_output ? plan->outputs : plan->inputs)[index].dtype);
    const void *host = is_output ? self->host.outputs[index] : self->host.inputs[index];
    return (span){index, first * size, self->host.count * size, (char *)host};
}

static gpud_code queue_device_work(lane *self) {
    const op_plan *plan = &self->pass->job->plan;
    const backend *device = self->pass->job->context->device;
    gpud_error *error = &self->error;
    bool copying = !self->pass->in_place;
    if (copying) {
        TRY(device->mark(self->stream, MARK_BEGIN, error));
    }
    for (size_t i = 0; copying && i < plan->input_count; i++) {
        span part = span_of(self, false, i, 0);
        TRY(device->copy(self->stream, (void *)self->device.inputs[i], part.host, part.length,
                         error));
    }
    TRY(device->mark(self->stream, MARK_COPIED_IN, error));
    TRY(device->launch(self->stream, plan, &self->device, error));
    TRY(device->mark(self->stream, MARK_COMPUTED, error));
    for (size_t i = 0; copying && i < plan->output_count; i++) {
        span part = span_of(self, true, i, 0);
        TRY(device->copy(self->stream, part.host, self->device.outputs[i], part.length, error));
    }
    return copying ? device->mark(self->stream, MARK_COPIED_OUT, error) : GPUD_OK;
}

static gpud_code compute(lane *self) {
    const backend *device = self->pass->job->context->device;
    gpud_code code = queue_device_work(self);
    if (code != GPUD_OK) {
        device->finish(self->stream, NULL); /* what was queued still uses the window */
        return code;
    }
    TRY(device->finish(self->stream, &self->error));
    for (phase each = PHASE_COPY_IN; each <= PHASE_COPY_OUT; each++) {
        uint64_t taken = 0;
        if (each == PHASE_KERNEL || !self->pass->in_place) {
            TRY(device->elapsed(self->stream, (stream_mark)each, (stream_mark)(each + 1), &taken,
                                &self->error));
        }
        self->nanoseconds[each] += taken;
    }
    return GPUD_OK;
}

static gpud_code move_arrays(lane *self, bool outputs, uint64_t first) {
    task *job = self->pass->job;
    uint64_t began = monotonic_ns();
    for (size_t i = 0; i < (outputs ? job->plan.output_count : job->plan.input_count); i++) {
        span part = span_of(self, outputs, i, first);
        TRY((outputs ? task_deliver : task_fetch)(job, self->index, part, &self->error));
    }
    TRY(task_settle(job, self->index, &self->error));
    if (self->pass->in_place) { /* then this was the only copy */
        self->nanoseconds[outputs ? PHASE_COPY_OUT : PHASE_COPY_IN] += monotonic_ns() - began;
    }
    return GPUD_OK;
}

static gpud_code process_chunk(lane *self, uint64_t chunk) {
    const pass *run = self->pass;
    uint64_t first = chunk * run->chunk_elements;
    self->host.count = self->device.count = min_u64(run->chunk_elements, run->elements - first);
    TRY(move_arrays(self, false, first));
    TRY(compute(self));
    if (!run->deliver && !run->in_place) {
        return GPUD_OK;
    }
    if (run->deliver && run->job->start->operation->verify) {
        TRY(verify_chunk(&run->job->plan, &self->host, first, &self->error));
    }
    return move_arrays(self, true, first);
}

static void *run_lane(void *context) {
    lane *self = context;
    pass *run = self->pass;
    const backend *device = run->job->context->device;
    uint64_t place = self->index * run->chunk_bytes;
    void *memory = NULL;
    gpud_code code = run->in_place
                         ? GPUD_OK
                         : device->allocate(self->stream, run->chunk_bytes, &memory, &self->error);
    if (code == GPUD_OK) {
        self->host = lay_out(run, run->window->host + place);
        self->device = lay_out(run, run->in_place ? run->window->alias + place : memory);
    }
    while (code == GPUD_OK && (self->failed_chunk = run->next_chunk++) < run->chunks) {
        code = process_chunk(self, self->failed_chunk);
    }
    if (code == GPUD_JOB_FAILED) {
        /* Earlier chunks, still in other lanes, may hold an earlier difference: let them finish. */
        run->next_chunk = run->chunks;
    } else if (code != GPUD_OK) {
        task_stop(run->job, &self->error);
    }
    if (memory != NULL) {
        device->release(self->stream, memory, run->chunk_bytes);
    }
    return NULL;
}

/* Chunks are a power of two long, which keeps reads and writes aligned. Returns the lanes. */
static uint32_t divide(pass *run, uint64_t room) {
    uint64_t element_bytes = plan_element_bytes(&run->job->plan);
    uint64_t whole = max_u64(round_up(run->elements, CHUNK_GRAIN), CHUNK_GRAIN);
    uint64_t target = min_u64(room, max_u64(room / WANTED_LANES, LEAST_CHUNK_BYTES));
    run->chunk_elements = CHUNK_GRAIN;
    while (2 * run->chunk_elements * element_bytes <= target) {
        run->chunk_elements *= 2;
    }
    if (whole * element_bytes <= target) {
        run->chunk_elements = whole;
    }
    run->chunk_bytes = run->chunk_elements * element_bytes;
    run->chunks = divide_up(run->elements, run->chunk_elements);
    run->in_place = run->chunks <= 1 && run->chunk_bytes <= IN_PLACE_BYTES;
    return (uint32_t)min_u64(min_u64(room / run->chunk_bytes, MAX_LANES), max_u64(run->chunks, 1));
}

static gpud_code gather(const lane *lanes, pass_report *report, gpud_error *error) {
    const lane *failed = NULL;
    for (uint32_t i = 0; i < report->lanes; i++) {
        for (phase each = PHASE_COPY_IN; each <= PHASE_COPY_OUT; each++) {
            report->nanoseconds[each] += lanes[i].nanoseconds[each];
        }
        if (lanes[i].error.code != GPUD_OK &&
            (failed == NULL || lanes[i].failed_chunk < failed->failed_chunk)) {
            failed = &lanes[i];
        }
    }
    if (failed == NULL) {
        return GPUD_OK;
    }
    *error = failed->error;
    return error->code;
}

gpud_code pipeline_run(task *job, workbench *bench, bool deliver, pass_report *report,
                       gpud_error *error) {
    const backend *device = job->context->device;
    uint64_t began = monotonic_ns();
    *report = (pass_report){0};
    TRY(task_settle(job, 0, error));

    window *host = job->ring;
    if (host == NULL) {
        host = plan_memory_wanted(&job->plan) <= bench->small.bytes ? &bench->small : &bench->large;
    }
    TRY(window_prepare(host, device, error));
    pass run = {
        .job = job, .window = host, .deliver = deliver, .elements = plan_element_count(&job->plan)};
    uint32_t lane_count = divide(&run, min_u64(host->bytes, job->start->memory));

    lane lanes[MAX_LANES] = {0};
    for (uint32_t i = 0; i < lane_count; i++) {
        if (bench->streams[i] == NULL) {
            TRY(device->stream_create(&bench->streams[i], error));
        }
        lanes[i] = (lane){.pass = &run, .index = i, .stream = bench->streams[i]};
    }
    lanes[0].pass = &run;
    for (uint32_t i = 1; i < lane_count; i++) {
        lanes[i].thread = thread_start(run_lane, &lanes[i]);
    }
    run_lane(&lanes[0]);
    for (uint32_t i = 1; i < lane_count; i++) {
        pthread_join(lanes[i].thread, NULL);
    }
    report->lanes = lane_count;
    report->chunks = run.chunks;
    report->nanoseconds[PHASE_TOTAL] = monotonic_ns() - began;
    return gather(lanes, report, error);
}
