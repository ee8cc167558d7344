/* Takes a job's arrays through the device once, in chunks. */
#ifndef DAEMON_WORKER_PIPELINE_H
#define DAEMON_WORKER_PIPELINE_H

#include "daemon/worker/task.h"

/* What a slot keeps warm from one job to the next. Each part is made on first use. */
typedef struct workbench {
    backend_stream *streams[MAX_LANES];
    window small, large; /* for jobs that bring no ring */
} workbench;

workbench workbench_make(void);
void workbench_destroy(workbench *self, const backend *device);

typedef enum phase {
    PHASE_COPY_IN,
    PHASE_KERNEL,
    PHASE_COPY_OUT,
    PHASE_TOTAL, /* the pass, by the wall; the others are summed over overlapping chunks */
    PHASE_COUNT,
} phase;

typedef struct pass_report {
    uint64_t nanoseconds[PHASE_COUNT];
    uint32_t lanes;
    uint64_t chunks;
} pass_report;

/* Without `deliver`, the outputs are copied back to the host and then dropped, unless the job is so
 * small that delivering them is their only copy. `report` is filled in even on failure. */
gpud_code pipeline_run(task *job, workbench *bench, bool deliver, pass_report *report,
                       gpud_error *error);

#endif
