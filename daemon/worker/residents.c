/* The table's lock is never held while the device works, so the main thread never waits on a job.
 */
#include "daemon/worker/residents.h"

#include "daemon/id_map.h"
#include "daemon/memory.h"
#include "daemon/thread.h"

typedef struct resident {
    residents *owner;
    void *memory;
    uint64_t bytes;
    bool busy; /* someone is allocating or filling it */
    bool filled;
} resident;

struct residents {
    const backend *device;
    backend_stream *stream; /* only ever frees */
    monitor monitor;
    id_map by_blob;
};

gpud_code residents_create(const backend *device, residents **out, gpud_error *error) {
    backend_stream *stream = NULL;
    TRY(device->stream_create(&stream, error));
    *out = NEW(residents);
    (*out)->device = device;
    (*out)->stream = stream;
    monitor_init(&(*out)->monitor);
    return GPUD_OK;
}

static void destroy_resident(void *value) {
    resident *gone = value;
    if (gone != NULL && gone->memory != NULL) {
        const residents *self = gone->owner;
        self->device->release(self->stream, gone->memory, gone->bytes);
        self->device->finish(self->stream, NULL);
    }
    free(gone);
}

void residents_destroy(residents *self) {
    id_map_clear(&self->by_blob, destroy_resident);
    self->device->stream_destroy(self->stream);
    monitor_destroy(&self->monitor);
    free(self);
}

static resident *take_turn(residents *self, uint64_t blob) {
    monitor_enter(&self->monitor);
    resident *found = id_map_get(&self->by_blob, blob);
    if (found == NULL) {
        found = NEW(resident);
        found->owner = self;
        id_map_put(&self->by_blob, blob, found);
    }
    while (found->busy) {
        monitor_wait(&self->monitor);
    }
    found->busy = true;
    monitor_leave(&self->monitor);
    return found;
}

void residents_end_load(residents *self, uint64_t blob, bool filled) {
    monitor_enter(&self->monitor);
    resident *found = id_map_get(&self->by_blob, blob);
    found->busy = false;
    found->filled = filled;
    monitor_wake_and_leave(&self->monitor);
}

gpud_code residents_place(residents *self, uint64_t blob, uint64_t bytes, backend_stream *stream,
                          void **memory, gpud_error *error) {
    resident *found = take_turn(self, blob);
    gpud_code code = GPUD_OK;
    if (found->memory == NULL) {
        found->bytes = bytes;
        code = self->device->allocate(stream, bytes, &found->memory, error);
        code = code == GPUD_OK ? self->device->finish(stream, error) : code;
    }
    *memory = found->memory;
    residents_end_load(self, blob, found->filled);
    return code;
}

bool residents_begin_load(residents *self, uint64_t blob) {
    bool filled = take_turn(self, blob)->filled;
    if (filled) {
        residents_end_load(self, blob, true);
    }
    return !filled;
}

void residents_evict(residents *self, uint64_t blob) {
    monitor_enter(&self->monitor);
    resident *gone = id_map_take(&self->by_blob, blob);
    monitor_leave(&self->monitor);
    destroy_resident(gone);
}
