/* Writes changed jobs to the database, in batches. A submitted job's end goes at once, since
 * someone may be waiting for it; everything else waits briefly for company. A save that fails is
 * tried again, and the job stays in memory until one succeeds. */
#ifndef DAEMON_JOBS_JOURNAL_H
#define DAEMON_JOBS_JOURNAL_H

#include "daemon/jobs/job.h"

typedef struct journal {
    job_list unsaved;
    uv_timer_t timer;
    bool failing;
} journal;

void journal_init(server *daemon);
void journal_note_change(job *changed);
/* Queues every change now, so that what is queued on the store afterwards sees them. */
void journal_flush(server *daemon);

#endif
