/* Only results that their owner has fetched ever make way. */
#include "daemon/arrays/quota.h"

#include "daemon/memory.h"
#include "daemon/server.h"
#include "proto/units.h"

typedef struct booking {
    store_task task;
    call *call;
    uint64_t bytes, excess;
    dropped_blobs dropped;
    room_made *then;
    void *context;
} booking;

static gpud_code check(booking *self, gpud_error *error) {
    uint64_t held = self->call->user->spool_bytes;
    uint64_t quota = self->call->server->config->spool_per_user;
    self->excess = 0;
    if (self->bytes > quota) {
        return fail(error, GPUD_LIMIT,
                    "that would store %s, over your quota of %s (the daemon's spool-per-user); use "
                    "'run' with files, which stores nothing",
                    format_bytes(self->bytes).text, format_bytes(quota).text);
    }
    if (self->bytes > 0 && held + self->bytes > quota) {
        self->excess = held + self->bytes - quota;
        return fail(
            error, GPUD_LIMIT,
            "that would store %s, and your arrays, queued jobs and unfetched results hold %s of "
            "your %s quota; fetch results, or delete some with 'gpuctl rm'",
            format_bytes(self->bytes).text, format_bytes(held).text, format_bytes(quota).text);
    }
    return GPUD_OK;
}

static gpud_code drop_fetched(store_task *task, database *db, gpud_error *error) {
    booking *self = CONTAINER_OF(task, booking, task);
    return blob_rows_drop_fetched(db, self->call->user->uid, self->excess, &self->dropped, error);
}

/* Runs first, and again after each round of dropping. */
static void try_booking(store_task *task) {
    booking *self = CONTAINER_OF(task, booking, task);
    server *daemon = self->call->server;
    bool in_vain = self->excess > 0 && self->dropped.count == 0;
    spool_release_dropped(&daemon->spool, &self->dropped, task->error.code == GPUD_OK);
    if (task->error.code == GPUD_OK && check(self, &task->error) != GPUD_OK && self->excess > 0 &&
        !in_vain) {
        store_write(daemon->store, task, drop_fetched, try_booking);
        return;
    }
    self->then(self->context, &task->error);
    free(self);
}

void quota_book(call *from, uint64_t bytes, room_made *then, void *context) {
    booking *self = NEW(booking);
    *self = (booking){.call = from, .bytes = bytes, .then = then, .context = context};
    try_booking(&self->task);
}
