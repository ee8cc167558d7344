/* The first pass is the one that is verified and delivered. With --repeat it is also the warm-up,
 * and the timed passes that follow drop their outputs. */
#include "daemon/worker/runner.h"

#include <assert.h>
#include <unistd.h>

#include "daemon/memory.h"
#include "daemon/worker/tiled.h"
#include "daemon/worker/whole.h"
#include "proto/array.h"

static void summarise(uint64_t *samples, uint32_t count, phase which, run_result *result) {
    assert(count > 0);
    qsort(samples, count, sizeof *samples, compare_u64);
    uint64_t sum = 0;
    for (uint32_t i = 0; i < count; i++) {
        sum += samples[i];
    }
    result->min[which] = samples[0];
    result->median[which] = (samples[(count - 1) / 2] + samples[count / 2]) / 2;
    result->mean[which] = sum / count;
}

/* `whole` is NULL for a job that runs in tiles. */
static gpud_code run_pass(task *job, workbench *bench, whole_run *whole, bool deliver,
                          pass_report *report, run_result *result) {
    uint64_t began = monotonic_ns();
    *report = (pass_report){0};
    TRY(task_settle(job, 0, &result->error));
    gpud_code code = whole != NULL ? whole_pass(whole, deliver, report, &result->error)
                                   : tiled_run(job, bench, deliver, report, &result->error);
    report->nanoseconds[PHASE_TOTAL] = monotonic_ns() - began;
    for (phase each = PHASE_COPY_IN; each <= PHASE_COPY_OUT; each++) {
        result->device_time += report->nanoseconds[each];
    }
    return code;
}

static gpud_code run_timed_passes(task *job, workbench *bench, whole_run *whole, uint32_t runs,
                                  run_result *result) {
    uint64_t *samples = NEW_ARRAY(uint64_t, (size_t)runs *PHASE_COUNT);
    gpud_code code = GPUD_OK;
    for (uint32_t i = 0; i < runs && code == GPUD_OK; i++) {
        pass_report report;
        code = run_pass(job, bench, whole, false, &report, result);
        for (phase each = 0; each < PHASE_COUNT; each++) {
            samples[((size_t)each * runs) + i] = report.nanoseconds[each];
        }
    }
    if (code == GPUD_OK) {
        result->timed_runs = runs;
        for (phase each = 0; each < PHASE_COUNT; each++) {
            summarise(samples + ((size_t)each * runs), runs, each, result);
        }
    }
    free(samples);
    return code;
}

static gpud_code rehearse(task *job, workbench *bench, run_result *result) {
    const backend *device = job->context->device;
    backend_stream *stream = NULL;
    TRY(workbench_stream(bench, device, 0, &stream, &result->error));
    uint64_t began = monotonic_ns();
    if (job->survey != NULL) {
        TRY(device->rehearse(stream, job->survey, &result->error));
    }
    TRY(device->rehearse(stream, &job->plan, &result->error));
    result->compile_time = monotonic_ns() - began;
    return GPUD_OK;
}

/* An attached job's client need not wait for that: the result can be used where it is. */
static gpud_code save_resident_result(task *job, whole_run *whole, run_result *result) {
    if (job->start->report_before_saving) {
        job->ring = NULL;
        job->saving = true;
        runner_report(job, result);
        job->reported = true;
    }
    pass_report saved = {0};
    gpud_code code = whole_save(whole, &saved, &result->error);
    result->first.nanoseconds[PHASE_COPY_OUT] += saved.nanoseconds[PHASE_COPY_OUT];
    result->device_time += saved.nanoseconds[PHASE_COPY_OUT];
    return code;
}

static gpud_code run_passes(task *job, workbench *bench, whole_run *whole, run_result *result) {
    TRY(run_pass(job, bench, whole, true, &result->first, result));
    if (job->start->operation->repeat > 0) {
        TRY(run_timed_passes(job, bench, whole, job->start->operation->repeat, result));
    }
    if (job->start->resident_output) {
        TRY(save_resident_result(job, whole, result));
    }
    return task_publish(job, &result->error);
}

static gpud_code run_all(task *job, workbench *bench, run_result *result) {
    const Worker__Start *start = job->start;
    TRY(task_open(job, &result->error));
    TRY(rehearse(job, bench, result));
    plan_memory needs = plan_measure(&job->plan);
    if (start->resident_inputs == 0 && !start->resident_output &&
        (!needs.prefers_whole || start->memory < needs.whole)) {
        return run_passes(job, bench, NULL, result);
    }
    whole_run whole;
    gpud_code code = whole_open(&whole, job, bench, &result->error);
    code = code == GPUD_OK ? run_passes(job, bench, &whole, result) : code;
    whole_close(&whole);
    return code;
}

void runner_run(task *job, workbench *bench, run_result *result) {
    *result = (run_result){0};
    if (run_all(job, bench, result) == GPUD_DEVICE && job->context->device->is_lost()) {
        /* The fault may be any job's. The daemon finds out which, in a new process. */
        uplink_send_broken(job->context->uplink, &result->error);
        _exit(EXIT_FAILURE);
    }
}

static Wire__Timings timings_of(const uint64_t *nanoseconds) {
    Wire__Timings timings = WIRE__TIMINGS__INIT;
    timings.copy_in = nanoseconds[PHASE_COPY_IN];
    timings.kernel = nanoseconds[PHASE_KERNEL];
    timings.copy_out = nanoseconds[PHASE_COPY_OUT];
    timings.total = nanoseconds[PHASE_TOTAL];
    return timings;
}

void runner_report(const task *job, const run_result *result) {
    bool succeeded = result->error.code == GPUD_OK;
    Wire__Error error = error_to_wire(&result->error);
    Wire__Timings first = timings_of(result->first.nanoseconds);
    Wire__Timings min = timings_of(result->min);
    Wire__Timings median = timings_of(result->median);
    Wire__Timings mean = timings_of(result->mean);

    Wire__Report report = WIRE__REPORT__INIT;
    report.streams = result->first.lanes;
    report.chunks = result->first.chunks;
    report.verified = succeeded && job->start->operation->verify;
    report.runs = result->timed_runs;
    if (report.runs > 0) {
        report.min = &min;
        report.median = &median;
        report.mean = &mean;
    }

    Worker__Outcome outcome = WORKER__OUTCOME__INIT;
    outcome.job = job->start->job;
    outcome.error = succeeded ? NULL : &error;
    first = report.runs > 0 ? median : first;
    outcome.timings = &first;
    outcome.timings->compile = result->compile_time;
    outcome.saving = job->saving && !job->reported;
    outcome.device_time = result->device_time;
    outcome.report = &report;
    Wire__Payload payload = WIRE__PAYLOAD__INIT;
    Wire__Payload *listed = &payload;
    if (succeeded && job->output.data != NULL) {
        payload.data = (ProtobufCBinaryData){array_bytes(&job->plan.output), job->output.data};
        outcome.inline_outputs = &listed;
        outcome.n_inline_outputs = 1;
    }
    Worker__Notice notice = WORKER__NOTICE__INIT;
    notice.body_case = WORKER__NOTICE__BODY_OUTCOME;
    notice.outcome = &outcome;
    uplink_send(job->context->uplink, &notice);
}
