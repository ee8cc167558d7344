/* Carries out the scheduler's decisions: sends jobs to workers, relays their transfers, and deals
 * with how they come back. */
#ifndef DAEMON_JOBS_EXECUTION_H
#define DAEMON_JOBS_EXECUTION_H

#include "daemon/devices/device.h"
#include "daemon/jobs/job.h"

void execution_init(server *daemon);
/* Has the scheduler asked again, before the loop next sleeps. */
void execution_wake(server *daemon);

/* Makes `client` the attached job's other end: it serves the transfers, gets the result, and
 * cancels the job by leaving. */
void execution_attach(job *self, call *client);
/* For a job that has just ended. */
void execution_stop(job *self);

/* The spool's hook: a result that is replaced before it reaches the disk need never get there. */
void execution_stop_saving(spool *blobs, blob *unwanted);

/* For devices. */
void execution_start_placed(device *ready);
void execution_take_question(device *from, const Worker__Question *question);
void execution_take_outcome(device *from, const Worker__Outcome *outcome);
/* Takes every job off a device that has no worker. `crash` is NULL unless one died at work. */
void execution_evacuate(device *from, const process_end *crash);

#endif
