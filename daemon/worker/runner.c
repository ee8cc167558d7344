/* The first pass is the one that is verified and delivered. With --repeat it is also the warm-up,
 * and the timed passes that follow drop their outputs. */
#include "daemon/worker/runner.h"

#include <unistd.h>

#include "daemon/memory.h"
#include "proto/array.h"

static int compare_u64(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void summarise(uint64_t *samples, uint32_t count, phase which, run_result *result) {
    qsort(samples, count, sizeof *samples, compare_u64);
    uint64_t sum = 0;
    for (uint32_t i = 0; i < count; i++) {
        sum += samples[i];
    }
    result->min[which] = samples[0];
    result->median[which] = (samples[(count - 1) / 2] + samples[count / 2]) / 2;
    result->mean[which] = sum / count;
}

static gpud_code run_pass(task *job, workbench *bench, bool deliver, pass_report *report,
                          run_result *result) {
    gpud_code code = pipeline_run(job, bench, deliver, report, &result->error);
    for (phase each = PHASE_COPY_IN; each <= PHASE_COPY_OUT; each++) {
        result->device_time += report->nanoseconds[each];
    }
    return code;
}

static gpud_code run_timed_passes(task *job, workbench *bench, uint32_t runs, run_result *result) {
    uint64_t *samples = NEW_ARRAY(uint64_t, (size_t)runs *PHASE_COUNT);
    gpud_code code = GPUD_OK;
    for (uint32_t i = 0; i < runs && code == GPUD_OK; i++) {
        pass_report report;
        code = run_pass(job, bench, false, &report, result);
        for (phase each = 0; each < PHASE_COUNT; each++) {
            samples[((size_t)each * runs) + i] = report.nanoseconds[each];
        }
    }
    if (code == GPUD_OK && runs > 0) {
        result->timed_runs = runs;
        for (phase each = 0; each < PHASE_COUNT; each++) {
            summarise(samples + ((size_t)each * runs), runs, each, result);
        }
    }
    free(samples);
    return code;
}

static gpud_code run_all(task *job, workbench *bench, run_result *result) {
    TRY(task_open(job, &result->error));
    TRY(run_pass(job, bench, true, &result->first, result));
    if (job->start->operation->repeat > 0) {
        TRY(run_timed_passes(job, bench, job->start->operation->repeat, result));
    }
    return task_sync(job, &result->error);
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
    outcome.timings = report.runs > 0 ? &median : &first;
    outcome.device_time = result->device_time;
    outcome.report = &report;
    Wire__Payload payloads[MAX_OUTPUTS];
    Wire__Payload *listed[MAX_OUTPUTS];
    outcome.inline_outputs = listed;
    for (size_t i = 0; succeeded && i < job->plan.output_count; i++) {
        if (job->outputs[i].data != NULL) {
            wire__payload__init(&payloads[i]);
            payloads[i].index = (uint32_t)i;
            payloads[i].data.data = job->outputs[i].data;
            payloads[i].data.len = array_bytes(&job->plan.outputs[i]);
            listed[outcome.n_inline_outputs++] = &payloads[i];
        }
    }
    Worker__Notice notice = WORKER__NOTICE__INIT;
    notice.body_case = WORKER__NOTICE__BODY_OUTCOME;
    notice.outcome = &outcome;
    uplink_send(job->context->uplink, &notice);
}
