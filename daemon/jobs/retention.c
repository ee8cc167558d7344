/* A sweep works in small transactions, so that other writes get their turns in between. */
#include "daemon/jobs/retention.h"

#include "daemon/server.h"
#include "daemon/store/ballast.h"
#include "daemon/store/job_rows.h"

#define ROWS_PER_STEP 1000

static gpud_code sweep(store_task *task, database *db, gpud_error *error) {
    server *daemon = CONTAINER_OF(task, server, retention.task);
    const config *limits = daemon->config;
    ballast_restore(daemon->spool.folder, limits->min_free_space);
    int64_t now = wall_clock_us();
    TRY(blob_rows_drop_expired(db, now - ((int64_t)limits->result_age_ms * 1000), ROWS_PER_STEP,
                               &daemon->retention.dropped, error));
    return job_rows_fold(db, now - ((int64_t)limits->history_age_ms * 1000),
                         limits->history_per_user, ROWS_PER_STEP, &daemon->retention.folded, error);
}

static void on_timer(uv_timer_t *timer);

static void after_sweep(store_task *task) {
    server *daemon = CONTAINER_OF(task, server, retention.task);
    retention *self = &daemon->retention;
    bool committed = task->error.code == GPUD_OK;
    bool more = committed && max_u64(self->dropped.count, self->folded) >= ROWS_PER_STEP;
    spool_release_dropped(&daemon->spool, &self->dropped, committed);
    uv_timer_start(&self->timer, on_timer, more ? 0 : daemon->config->sweep_interval_ms, 0);
}

static void on_timer(uv_timer_t *timer) {
    server *daemon = timer->data;
    if (!daemon->stopping) {
        store_write(daemon->store, &daemon->retention.task, sweep, after_sweep);
    }
}

void retention_start(server *daemon) {
    server_init_timer(daemon, &daemon->retention.timer, daemon);
    uv_timer_start(&daemon->retention.timer, on_timer, 0, 0);
}
