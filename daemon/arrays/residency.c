/* A worker obeys orders in turn, so memory that is evicted before a job is started is free by then.
 */
#include "daemon/arrays/residency.h"

#include "daemon/memory.h"
#include "daemon/server.h"
#include "kernels/formula/tiling.h"

typedef struct resident_blob {
    blob *blob;
    device *device;
    uint32_t pins;
    TAILQ_ENTRY(resident_blob) link;
} resident_blob;

static uint64_t bytes_of(const resident_blob *entry) {
    return round_up(entry->blob->bytes + 1, ARRAY_ALIGNMENT);
}

void residency_init(device *on) {
    on->residency = (residency){0};
    TAILQ_INIT(&on->residency.idle);
}

static void stop_idling(resident_blob *entry) {
    TAILQ_REMOVE(&entry->device->residency.idle, entry, link);
    entry->device->residency.idle_bytes -= bytes_of(entry);
}

void residency_pin(device *on, blob *used) {
    resident_blob *entry = id_map_get(&on->residency.by_blob, used->id);
    if (entry == NULL) {
        entry = NEW(resident_blob);
        entry->blob = used;
        entry->device = on;
        used->resident |= UINT64_C(1) << on->index;
        id_map_put(&on->residency.by_blob, used->id, entry);
    } else if (entry->pins == 0) {
        stop_idling(entry);
    }
    entry->pins++;
}

void residency_unpin(device *on, blob *used) {
    resident_blob *entry = id_map_get(&on->residency.by_blob, used->id);
    if (entry != NULL && --entry->pins == 0) {
        TAILQ_INSERT_TAIL(&on->residency.idle, entry, link);
        on->residency.idle_bytes += bytes_of(entry);
    }
}

static void forget(void *value) {
    resident_blob *entry = value;
    if (entry->pins == 0) {
        stop_idling(entry);
    }
    entry->blob->resident &= ~(UINT64_C(1) << entry->device->index);
    free(entry);
}

static void evict(device *from, uint64_t id) {
    forget(id_map_take(&from->residency.by_blob, id));
    process_send(from->worker, ORDER_WITH(EVICT, evict, id), -1);
}

void residency_make_room(device *on) {
    const scheduler_device *ledger = &on->server->scheduler.devices[on->index];
    while (on->residency.idle_bytes > ledger->memory - ledger->memory_reserved) {
        evict(on, TAILQ_FIRST(&on->residency.idle)->blob->id);
    }
}

void residency_forget_all(device *on) {
    id_map_clear(&on->residency.by_blob, forget);
}

void residency_drop_blob(spool *blobs, blob *gone) {
    server *daemon = CONTAINER_OF(blobs, server, spool);
    while (gone->resident != 0) {
        evict(&daemon->devices[__builtin_ctzll(gone->resident)], gone->id);
    }
}
