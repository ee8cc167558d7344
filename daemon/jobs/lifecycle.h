/* Moves jobs from state to state, and lets go of what they hold when they end. */
#ifndef DAEMON_JOBS_LIFECYCLE_H
#define DAEMON_JOBS_LIFECYCLE_H

#include "daemon/jobs/job.h"

/* Makes a job that has its id known to clients. The daemon owns it from here. */
void job_register(job *self);
/* Hands a pending job to the scheduler, now or when its inputs are there. */
void job_enqueue(job *self);

/* Changes the state, if the event applies in the present one, and has the change saved. `reason`
 * is public and `error` private; either may be NULL. A job that ends while in a worker is stopped
 * there, and keeps its device until the worker confirms. */
void job_apply(job *self, job_event event, const char *reason, const char *error);
/* Gives back its place in the queue or on a device. It must not be in a worker. */
void job_release_claim(job *self);

/* Ends the call with the job, once its end is on disk. */
void job_add_waiter(job *self, call *waiter);
/* For the journal, after each save. This may free the job. */
void job_note_saved(job *self, const gpud_error *outcome);

#endif
