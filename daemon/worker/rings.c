/* Unpinning can wait for other jobs' kernels, so a thread of its own does it, and the main thread
 * stays free to take orders. */
#include "daemon/worker/rings.h"

#include <sys/queue.h>

#include "daemon/id_map.h"
#include "daemon/memory.h"
#include "daemon/thread.h"

typedef struct ring {
    window window;
    rings *owner;
    SLIST_ENTRY(ring) link;
} ring;

struct rings {
    const backend *device;
    id_map by_id;
    pthread_t janitor;
    monitor monitor; /* guards the rest */
    SLIST_HEAD(, ring) dropped;
    bool closing;
};

static void *destroy_dropped_rings(void *context) {
    rings *self = context;
    monitor_enter(&self->monitor);
    while (!self->closing || !SLIST_EMPTY(&self->dropped)) {
        ring *next = SLIST_FIRST(&self->dropped);
        if (next == NULL) {
            monitor_wait(&self->monitor);
            continue;
        }
        SLIST_REMOVE_HEAD(&self->dropped, link);
        monitor_leave(&self->monitor);
        window_destroy(&next->window, self->device);
        free(next);
        monitor_enter(&self->monitor);
    }
    monitor_leave(&self->monitor);
    return NULL;
}

rings *rings_create(const backend *device) {
    rings *self = NEW(rings);
    self->device = device;
    monitor_init(&self->monitor);
    self->janitor = thread_start(destroy_dropped_rings, self);
    return self;
}

static void hand_to_janitor(void *value) {
    ring *dropped = value;
    rings *self = dropped->owner;
    monitor_enter(&self->monitor);
    SLIST_INSERT_HEAD(&self->dropped, dropped, link);
    monitor_wake_and_leave(&self->monitor);
}

void rings_destroy(rings *self) {
    id_map_clear(&self->by_id, hand_to_janitor);
    monitor_enter(&self->monitor);
    self->closing = true;
    monitor_wake_and_leave(&self->monitor);
    pthread_join(self->janitor, NULL);
    monitor_destroy(&self->monitor);
    free(self);
}

void rings_add(rings *self, uint64_t id, int fd, uint64_t bytes) {
    ring *added = NEW(ring);
    added->window = window_make(fd, bytes);
    added->owner = self;
    id_map_put(&self->by_id, id, added);
}

window *rings_find(const rings *self, uint64_t id) {
    ring *found = id_map_get(&self->by_id, id);
    return found != NULL ? &found->window : NULL;
}

void rings_drop(rings *self, uint64_t id) {
    ring *found = id_map_take(&self->by_id, id);
    if (found != NULL) {
        hand_to_janitor(found);
    }
}
