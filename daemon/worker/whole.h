/* Runs a job with all its arrays on the device at once: load, one launch, store. */
#ifndef DAEMON_WORKER_WHOLE_H
#define DAEMON_WORKER_WHOLE_H

#include "daemon/worker/lanes.h"

/* The job's memory on the device, which lasts over all its passes. */
typedef struct whole_run {
    task *job;
    workbench *bench;
    backend_stream *stream;
    op_chunk chunk;
} whole_run;

/* Call whole_close whether or not it succeeds. */
gpud_code whole_open(whole_run *self, task *job, workbench *bench, gpud_error *error);
void whole_close(whole_run *self);

/* Resident inputs are loaded only if the device lacks them. Without `deliver`, a result that is not
 * resident is copied back to the host and then dropped. */
gpud_code whole_pass(whole_run *self, bool deliver, pass_report *report, gpud_error *error);
/* Writes a resident result to its file. */
gpud_code whole_save(whole_run *self, pass_report *report, gpud_error *error);

#endif
