/* When tiles share results, their partial results are merged on the host, in the tiles' order, so
 * that the same job always rounds the same way. */
#include "daemon/worker/tiled.h"

#include "daemon/memory.h"
#include "daemon/worker/verify.h"

typedef struct pass {
    task *job;
    const op_plan *plan;
    tiling tiling;
    bool deliver, in_place;
    void *capture; /* where the result goes instead, if it is a survey's */

    monitor monitor; /* guards the rest */
    uint64_t next_to_merge;
    bool broken;
    void *totals;
} pass;

// NOLINTNEXTLINE(readability-non-const-parameter): the result is written through it
static op_chunk lay_out(const pass *run, const tile *part, char *base) {
    const tiling *cut = &run->tiling;
    op_chunk chunk = {.output = base + cut->output_at,
                      .scratch = base + cut->scratch_at,
                      .scratch_bytes = cut->bytes - cut->scratch_at,
                      .box = part->box};
    for (size_t i = 0; i < cut->formula->program.input_count; i++) {
        chunk.inputs[i] = base + cut->input_at[i];
    }
    return chunk;
}

static gpud_code fetch(lane *self, const pass *run, const tile *part) {
    uint64_t began = monotonic_ns();
    for (size_t i = 0; i < run->tiling.formula->program.input_count; i++) {
        byte_range wanted = part->inputs[i];
        if (memcmp(&wanted, &self->held[i], sizeof wanted) != 0) { /* a broadcast one repeats */
            self->held[i] = wanted;
            TRY(task_fetch(run->job, self->index, i, wanted, self->host + run->tiling.input_at[i],
                           &self->error));
        }
    }
    TRY(task_settle(run->job, self->index, &self->error));
    self->nanoseconds[PHASE_COPY_IN] += run->in_place ? monotonic_ns() - began : 0;
    return GPUD_OK;
}

static gpud_code queue_device_work(lane *self, const pass *run, const tile *part) {
    const backend *device = run->job->context->device;
    const tiling *cut = &run->tiling;
    gpud_error *error = &self->error;
    op_chunk chunk = lay_out(run, part, run->in_place ? self->alias : self->memory);
    if (!run->in_place) {
        TRY(device->mark(self->stream, MARK_BEGIN, error));
        for (size_t i = 0; i < cut->formula->program.input_count; i++) {
            TRY(device->copy(self->stream, self->memory + cut->input_at[i],
                             self->host + cut->input_at[i], part->inputs[i].length, error));
        }
    }
    TRY(device->mark(self->stream, MARK_COPIED_IN, error));
    TRY(device->launch(self->stream, run->plan, &chunk, error));
    TRY(device->mark(self->stream, MARK_COMPUTED, error));
    if (run->in_place) {
        return GPUD_OK;
    }
    TRY(device->copy(self->stream, self->host + cut->output_at, chunk.output, part->result_bytes,
                     error));
    return device->mark(self->stream, MARK_COPIED_OUT, error);
}

/* Returns whether `results` now holds the group's finished output. */
static bool merge_in_turn(pass *run, uint64_t index, const tile *part, void *results) {
    monitor_enter(&run->monitor);
    while (run->next_to_merge != index && !run->broken) {
        monitor_wait(&run->monitor);
    }
    bool sound = !run->broken;
    if (sound) {
        tile_merge(run->tiling.formula, part, results, run->totals);
        run->next_to_merge++;
    }
    if (sound && part->closes) {
        tile_conclude(run->tiling.formula, part, run->totals, results);
    }
    monitor_wake_and_leave(&run->monitor);
    return sound && part->closes;
}

static gpud_code process_tile(lane *self, pass *run) {
    task *job = run->job;
    tile part = tiling_get(&run->tiling, self->item);
    op_chunk host = lay_out(run, &part, self->host);
    TRY(fetch(self, run, &part));
    TRY(stream_conclude(job->context->device, self->stream, queue_device_work(self, run, &part),
                        run->in_place ? PHASE_KERNEL : PHASE_COPY_IN,
                        run->in_place ? PHASE_KERNEL : PHASE_COPY_OUT, self->nanoseconds,
                        &self->error));
    if (run->deliver && job->start->operation->verify) {
        TRY(verify_tile(run->plan, &host, &part, &self->error));
    }
    if (!run->deliver ||
        (part.box.partial && !merge_in_turn(run, self->item, &part, host.output))) {
        return GPUD_OK;
    }
    if (run->capture != NULL) {
        memcpy(run->capture, host.output, part.output.length);
        return GPUD_OK;
    }
    uint64_t began = monotonic_ns();
    TRY(task_deliver(job, self->index, part.output, host.output, &self->error));
    TRY(task_settle(job, self->index, &self->error));
    self->nanoseconds[PHASE_COPY_OUT] += run->in_place ? monotonic_ns() - began : 0;
    return GPUD_OK;
}

static gpud_code work_on_tile(lane *self) {
    pass *run = self->crew->context;
    gpud_code code = process_tile(self, run);
    if (code != GPUD_OK) {
        monitor_enter(&run->monitor);
        run->broken = true;
        monitor_wake_and_leave(&run->monitor);
    }
    return code;
}

static gpud_code run_pass(pass *run, workbench *bench, pass_report *report, gpud_error *error) {
    task *job = run->job;
    window *host = NULL;
    TRY(workbench_window(bench, job, job->start->memory, &host, error));
    uint64_t room = min_u64(host->bytes, job->start->memory);
    run->tiling = tiling_make(&run->plan->formula,
                              min_u64(room, max_u64(room / WANTED_LANES, LEAST_ITEM_BYTES)));
    /* A histogram's atomic additions are not for host memory. */
    run->in_place = run->tiling.tiles <= 1 && run->tiling.bytes <= IN_PLACE_BYTES &&
                    run->plan->formula.program.reduction != REDUCE_HISTOGRAM;
    run->deliver = run->deliver || run->in_place;
    if (run->tiling.tiles_per_group > 1) {
        run->totals = must_have(malloc(tiling_get(&run->tiling, 0).result_bytes));
    }
    monitor_init(&run->monitor);
    crew team = {.job = job,
                 .bench = bench,
                 .window = host,
                 .items = run->tiling.tiles,
                 .item_bytes = run->tiling.bytes,
                 .room = room,
                 .needs_memory = !run->in_place,
                 .work = work_on_tile,
                 .context = run};
    gpud_code code = crew_run(&team, report, error);
    monitor_destroy(&run->monitor);
    free(run->totals);
    return code;
}

gpud_code tiled_run(task *job, workbench *bench, bool deliver, pass_report *report,
                    gpud_error *error) {
    if (job->plan.needs_range) {
        value_C range = {0};
        TRY(run_pass(&(pass){job, job->survey, .deliver = true, .capture = &range}, bench, report,
                     error));
        TRY(plan_take_range(&job->plan, range, error));
    }
    return run_pass(&(pass){job, &job->plan, .deliver = deliver}, bench, report, error);
}
