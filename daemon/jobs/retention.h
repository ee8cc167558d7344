/* Deletes old results, and folds old history into per-user totals. */
#ifndef DAEMON_JOBS_RETENTION_H
#define DAEMON_JOBS_RETENTION_H

#include "daemon/store/blob_rows.h"
#include "daemon/store/store.h"

typedef struct server server;

typedef struct retention {
    uv_timer_t timer;
    store_task task;
    dropped_blobs dropped;
    uint64_t folded;
} retention;

void retention_start(server *daemon);

#endif
