/* The one thread that uses the database while the daemon serves. Writes that wait together share
 * one transaction and one sync. A read sees every write that was queued before it. */
#ifndef DAEMON_STORE_STORE_H
#define DAEMON_STORE_STORE_H

#include <sys/queue.h>
#include <uv.h>

#include "daemon/store/database.h"

typedef struct store store;
typedef struct store_task store_task;

/* On the store's thread. It may touch only what nothing else changes until `store_done`. */
typedef gpud_code store_work(store_task *task, database *db, gpud_error *error);
/* On the loop. After a write, a code of GPUD_OK means that it is on disk. */
typedef void store_done(store_task *task);

/* The caller embeds it in its own state. */
struct store_task {
    gpud_error error;
    store_work *work;
    store_done *done;
    STAILQ_ENTRY(store_task) link;
};

/* Borrows `db`, and `folder`, the spool's. The loop stays alive while any task is unfinished. */
store *store_start(uv_loop_t *loop, database *db, int folder);
/* Only when no task is unfinished. It is freed on the loop's next turn. */
void store_stop(store *self);

void store_write(store *self, store_task *task, store_work *work, store_done *done);
void store_read(store *self, store_task *task, store_work *work, store_done *done);

#endif
