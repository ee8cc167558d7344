/* A job's stored inputs: named arrays and other jobs' results. A request is bound to their blobs
 * when it arrives, so nothing that later happens to a name changes what the job reads. */
#ifndef DAEMON_JOBS_INPUTS_H
#define DAEMON_JOBS_INPUTS_H

#include "daemon/jobs/job.h"

/* Fills in the types of the request's stored inputs, if it has any, and holds their blobs in the
 * call. Then calls `then`, now or later, with the client still there; or else ends the call. */
void inputs_bind(call *from, void (*then)(call *from));

/* For a call that holds a blob: carries on with it, as after inputs_bind, when that blob changes.
 */
void inputs_await(call *from, blob *awaited);

/* Whether a pending job can be given to the scheduler now, with its claim pointed at its inputs. If
 * not, it has been ended, or will be enqueued again when an input changes. */
bool inputs_review(job *self);
/* The job that it is waiting for. */
uint64_t inputs_awaited_job(const job *self);

#endif
