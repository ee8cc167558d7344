/* The ring is cut into parts. Each goes back and forth between the client and a pool thread, so
 * that the client's disk and the daemon's work at the same time. */
#include "daemon/connections/pump.h"

#include <errno.h>
#include <sys/mman.h>

#include "daemon/memory.h"
#include "daemon/server.h"
#include "daemon/store/blob_file.h"
#include "proto/files.h"

#define PARTS 4

typedef enum part_place {
    PART_IDLE,
    PART_WITH_CLIENT,
    PART_WITH_DISK,
} part_place;

typedef struct part {
    struct pump *pump;
    part_place place;
    Wire__Transfer transfer;
    int fd;
    uv_work_t work;
    gpud_error error;
} part;

typedef struct pump {
    pump_order order;
    char *memory;
    size_t array;    /* the one being handed out, */
    uint64_t offset; /* and how far */
    part parts[PARTS];
    gpud_error error;
} pump;

static void advance(pump *self);

static void note_failure(pump *self, const gpud_error *error) {
    if (self->error.code == GPUD_OK) {
        self->error = *error;
    }
}

static void ask_client(part *self) {
    self->place = PART_WITH_CLIENT;
    call_send(self->pump->order.call, REPLY_WITH(TRANSFER, transfer, &self->transfer));
}

static void use_disk(uv_work_t *work) {
    part *self = CONTAINER_OF(work, part, work);
    const Wire__Transfer *range = &self->transfer;
    char *data = self->pump->memory + range->ring_offset;
    if (range->is_output) {
        file_read_at(self->fd, data, range->length, range->array_offset, BLOB_FILE_NAME,
                     &self->error);
    } else {
        file_write_at(self->fd, data, range->length, range->array_offset, BLOB_FILE_NAME,
                      &self->error);
    }
}

static void after_disk(uv_work_t *work, int status) {
    (void)status;
    part *self = CONTAINER_OF(work, part, work);
    self->place = PART_IDLE;
    note_failure(self->pump, &self->error);
    if (self->transfer.is_output && self->pump->error.code == GPUD_OK) {
        ask_client(self);
    }
    advance(self->pump);
}

static void ask_disk(part *self) {
    self->place = PART_WITH_DISK;
    uv_queue_work(self->pump->order.call->server->loop, &self->work, use_disk, after_disk);
}

static void give_next_range(pump *self, part *idle) {
    while (self->array < self->order.count &&
           self->offset == self->order.arrays[self->array].bytes) {
        self->array++;
        self->offset = 0;
    }
    if (self->array == self->order.count) {
        return;
    }
    const pump_array *array = &self->order.arrays[self->array];
    idle->fd = array->fd;
    idle->transfer.index = array->index;
    idle->transfer.array_offset = self->offset;
    idle->transfer.length = min_u64(self->order.ring->bytes / PARTS, array->bytes - self->offset);
    self->offset += idle->transfer.length;
    (self->order.to_client ? ask_disk : ask_client)(idle);
}

static void advance(pump *self) {
    bool going = self->error.code == GPUD_OK;
    bool busy = false;
    for (part *each = self->parts; each < self->parts + PARTS; each++) {
        if (going && each->place == PART_IDLE) {
            give_next_range(self, each);
        }
        busy = busy || each->place == PART_WITH_DISK || (going && each->place == PART_WITH_CLIENT);
    }
    if (busy) {
        return;
    }
    if (self->memory != MAP_FAILED) {
        munmap(self->memory, self->order.ring->bytes);
    }
    self->order.call->on_abandon = NULL;
    self->order.call->on_transfer_done = NULL;
    self->order.on_end(self->order.context, &self->error);
    free(self);
}

static void on_transfer_done(call *from, const Wire__TransferDone *done) {
    pump *self = from->context;
    if (done->id >= PARTS || self->parts[done->id].place != PART_WITH_CLIENT) {
        note_failure(self,
                     &(gpud_error){GPUD_PROTOCOL, "a transfer was answered twice or unasked"});
    } else if (done->error != NULL) {
        gpud_error error;
        error_from_wire(done->error, &error);
        note_failure(self, &error);
    } else if (self->order.to_client) {
        self->parts[done->id].place = PART_IDLE;
    } else {
        ask_disk(&self->parts[done->id]);
    }
    advance(self);
}

static void on_abandon(call *from) {
    note_failure(from->context, &(gpud_error){GPUD_UNREACHABLE, "the client went away"});
    advance(from->context);
}

void pump_start(const pump_order *order) {
    pump *self = NEW(pump);
    self->order = *order;
    for (uint32_t i = 0; i < PARTS; i++) {
        part *each = &self->parts[i];
        each->pump = self;
        wire__transfer__init(&each->transfer);
        each->transfer.id = i;
        each->transfer.is_output = order->to_client;
        each->transfer.ring_offset = i * (order->ring->bytes / PARTS);
    }
    self->memory =
        mmap(NULL, order->ring->bytes, PROT_READ | PROT_WRITE, MAP_SHARED, order->ring->fd, 0);
    if (self->memory == MAP_FAILED) {
        error_set_system(&self->error, errno, "the daemon cannot map the ring");
    }
    order->call->context = self;
    order->call->on_abandon = on_abandon;
    order->call->on_transfer_done = on_transfer_done;
    if (order->call->connection == NULL) {
        on_abandon(order->call);
    } else {
        advance(self);
    }
}
