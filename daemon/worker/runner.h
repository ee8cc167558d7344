/* Runs one job to its end, as many times as it asks, and reports to the daemon. */
#ifndef DAEMON_WORKER_RUNNER_H
#define DAEMON_WORKER_RUNNER_H

#include "daemon/worker/lanes.h"

typedef struct run_result {
    gpud_error error;
    pass_report first;
    uint64_t compile_time, device_time;
    uint32_t timed_runs;
    uint64_t min[PHASE_COUNT], median[PHASE_COUNT], mean[PHASE_COUNT];
} run_result;

/* Ends the process if the device is lost. */
void runner_run(task *job, workbench *bench, run_result *result);
void runner_report(const task *job, const run_result *result);

#endif
