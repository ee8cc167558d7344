/* The stored counter is the first id that has not been reserved. */
#include "daemon/jobs/ids.h"

#include "daemon/memory.h"
#include "daemon/server.h"

#define BLOCK 1000

typedef struct waiter {
    id_taken *taken;
    void *context;
} waiter;

static gpud_code save_limit(database *db, uint64_t limit, gpud_error *error) {
    return database_run(db, "UPDATE counters SET value = ? WHERE name = 'next_job_id'",
                        SQL_WITH(sql_integer(limit)), error);
}

gpud_code ids_open(job_ids *self, database *db, gpud_error *error) {
    *self = (job_ids){0};
    TAILQ_INIT(&self->waiting);
    TRY(database_integer(db, "SELECT value FROM counters WHERE name = 'next_job_id'", SQL_PLAIN,
                         &self->next, error));
    self->limit = self->next + BLOCK;
    return save_limit(db, self->limit, error);
}

gpud_code ids_close(const job_ids *self, database *db, gpud_error *error) {
    return save_limit(db, self->next, error);
}

static gpud_code reserve(store_task *task, database *db, gpud_error *error) {
    return save_limit(db, CONTAINER_OF(task, job_ids, task)->wanted_limit, error);
}

static void after_reserving(store_task *task);

static void reserve_if_low(server *daemon) {
    job_ids *self = &daemon->ids;
    if (!self->reserving && self->limit - self->next < BLOCK / 2) {
        self->reserving = true;
        self->wanted_limit = self->limit + BLOCK;
        store_write(daemon->store, &self->task, reserve, after_reserving);
    }
}

static void after_reserving(store_task *task) {
    server *daemon = CONTAINER_OF(task, server, ids.task);
    job_ids *self = &daemon->ids;
    bool failed = task->error.code != GPUD_OK;
    self->limit = failed ? self->limit : self->wanted_limit;
    for (call *first;
         (first = TAILQ_FIRST(&self->waiting)) && (failed || self->next < self->limit);) {
        TAILQ_REMOVE(&self->waiting, first, waiting);
        waiter *next = first->context;
        call_resume(first);
        next->taken(next->context, failed ? 0 : self->next++, &task->error);
        free(next);
    }
    self->reserving = false;
    if (!failed) {
        reserve_if_low(daemon);
    }
}

void ids_take(call *from, id_taken *taken, void *context) {
    server *daemon = from->server;
    job_ids *self = &daemon->ids;
    if (self->next < self->limit) {
        taken(context, self->next++, NULL);
    } else {
        waiter *later = NEW(waiter);
        *later = (waiter){taken, context};
        from->context = later;
        call_pause(from);
        TAILQ_INSERT_TAIL(&self->waiting, from, waiting);
    }
    reserve_if_low(daemon);
}
