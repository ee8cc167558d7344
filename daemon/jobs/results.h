/* Finds the blob of a submitted job's result. */
#ifndef DAEMON_JOBS_RESULTS_H
#define DAEMON_JOBS_RESULTS_H

#include "daemon/jobs/job.h"

/* Fails unless the job has a result or, if it `may_wait`, is going to. */
gpud_code result_check(const Wire__Job *row, bool may_wait, gpud_error *error);

/* `result` is borrowed. */
typedef void result_found(call *from, blob *result);
/* For a job that has passed result_check. Calls `found`, now or later, or ends the call. */
void result_find(call *from, const Wire__Job *row, const job *live, result_found *found);

#endif
