/* Job ids. None is handed out before a higher limit is on disk, so none is used twice, and yet an
 * attached job waits for no sync. The next block is reserved while half of the last is left.
 *
 * A reservation queues behind the saves of earlier jobs. That is how a slow disk slows intake,
 * and a full one stops it. */
#ifndef DAEMON_JOBS_IDS_H
#define DAEMON_JOBS_IDS_H

#include "daemon/connections/call.h"
#include "daemon/store/store.h"

typedef struct job_ids {
    uint64_t next, limit;
    uint64_t wanted_limit;
    bool reserving;
    store_task task;
    call_list waiting;
} job_ids;

/* These two block. The second gives back the unused ids, so that a clean restart leaves no gap. */
gpud_code ids_open(job_ids *self, database *db, gpud_error *error);
gpud_code ids_close(const job_ids *self, database *db, gpud_error *error);

/* With an id, or with 0 and the reason. */
typedef void id_taken(void *context, uint64_t id, const gpud_error *error);
/* Calls `taken`, now or later. The client's later requests wait meanwhile. */
void ids_take(call *from, id_taken *taken, void *context);

#endif
