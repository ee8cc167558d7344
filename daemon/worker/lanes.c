/* Items are handed out in order. The slot's own thread is lane 0, so a small job starts no thread.
 */
#include "daemon/worker/lanes.h"

#include "proto/units.h"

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

gpud_code workbench_stream(workbench *self, const backend *device, uint32_t index,
                           backend_stream **stream, gpud_error *error) {
    if (self->streams[index] == NULL) {
        TRY(device->stream_create(&self->streams[index], error));
    }
    *stream = self->streams[index];
    return GPUD_OK;
}

gpud_code workbench_window(workbench *self, const task *job, uint64_t bytes, window **out,
                           gpud_error *error) {
    *out = bytes <= self->small.bytes ? &self->small : &self->large;
    *out = job->ring != NULL ? job->ring : *out;
    return window_prepare(*out, job->context->device, error);
}

gpud_code stream_conclude(const backend *device, backend_stream *stream, gpud_code queued,
                          phase first, phase last, uint64_t *nanoseconds, gpud_error *error) {
    gpud_code finished = device->finish(stream, queued == GPUD_OK ? error : NULL);
    TRY(queued);
    TRY(finished);
    for (phase each = first; each <= last; each++) {
        uint64_t taken = 0;
        TRY(device->elapsed(stream, (stream_mark)each, (stream_mark)(each + 1), &taken, error));
        nanoseconds[each] += taken;
    }
    return GPUD_OK;
}

static void *run_lane(void *context) {
    lane *self = context;
    crew *team = self->crew;
    const backend *device = team->job->context->device;
    void *memory = NULL;
    gpud_code code = team->needs_memory
                         ? device->allocate(self->stream, team->item_bytes, &memory, &self->error)
                         : GPUD_OK;
    self->memory = memory;
    while (code == GPUD_OK && (self->item = team->next_item++) < team->items) {
        code = team->work(self);
    }
    if (code == GPUD_JOB_FAILED) {
        /* Earlier items, still in other lanes, may hold an earlier difference: let them finish. */
        team->next_item = team->items;
    } else if (code != GPUD_OK) {
        task_stop(team->job, &self->error);
    }
    if (memory != NULL) {
        device->release(self->stream, memory, team->item_bytes);
    }
    return NULL;
}

static gpud_code gather(const lane *lanes, uint32_t count, pass_report *report, gpud_error *error) {
    const lane *failed = NULL;
    for (const lane *each = lanes; each < lanes + count; each++) {
        for (phase which = PHASE_COPY_IN; which <= PHASE_COPY_OUT; which++) {
            report->nanoseconds[which] += each->nanoseconds[which];
        }
        if (each->error.code != GPUD_OK && (failed == NULL || each->item < failed->item)) {
            failed = each;
        }
    }
    if (failed == NULL) {
        return GPUD_OK;
    }
    *error = failed->error;
    return error->code;
}

gpud_code crew_run(crew *self, pass_report *report, gpud_error *error) {
    uint32_t count =
        (uint32_t)min_u64(min_u64(self->room / self->item_bytes, MAX_LANES), self->items);
    if (count == 0) {
        return self->items == 0 ? GPUD_OK
                                : fail(error, GPUD_LIMIT, "the job needs a ring of at least %s",
                                       format_bytes(self->item_bytes).text);
    }
    lane lanes[MAX_LANES];
    for (uint32_t i = 0; i < count; i++) {
        lanes[i] = (lane){.crew = self,
                          .index = i,
                          .host = self->window->host + (i * self->item_bytes),
                          .alias = self->window->alias + (i * self->item_bytes)};
        TRY(workbench_stream(self->bench, self->job->context->device, i, &lanes[i].stream, error));
    }
    for (uint32_t i = 1; i < count; i++) {
        lanes[i].thread = thread_start(run_lane, &lanes[i]);
    }
    run_lane(&lanes[0]);
    for (uint32_t i = 1; i < count; i++) {
        pthread_join(lanes[i].thread, NULL);
    }
    report->lanes = count > report->lanes ? count : report->lanes;
    report->chunks += self->items;
    return gather(lanes, count, report, error);
}
