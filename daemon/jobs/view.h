/* A job as one caller may see it. */
#ifndef DAEMON_JOBS_VIEW_H
#define DAEMON_JOBS_VIEW_H

#include "daemon/jobs/job.h"

/* It borrows from what it shows, so it must be sent before anything changes. */
typedef struct job_view {
    Wire__Job shown;
    char reason[600];
} job_view;

Wire__Job *view_of_job(job_view *view, const job *live, const call *viewer);
Wire__Job *view_of_row(job_view *view, const Wire__Job *row, const call *viewer);

/* `row` is the job's record, and `live` is NULL unless the job is in memory. Both are borrowed. */
typedef void job_found(call *from, const Wire__Job *row, job *live);

/* Calls `found`, now or later, or ends the call with an error. */
void view_look_up(call *from, uint64_t id, job_found *found);
/* A job_found that ends the call with the job. */
void view_reply(call *from, const Wire__Job *row, job *live);
/* Ends the call with an error, and returns false, unless the caller owns the job or is an admin.
 * `action` completes "only its owner or an admin can ...". */
bool view_require_access(call *from, const Wire__Job *row, const char *action);

#endif
