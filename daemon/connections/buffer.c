/* Accepts only memory that cannot fault or block under us: an ordinary memfd, sealed against
 * shrinking and against further seals. */
#include "daemon/connections/buffer.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "daemon/memory.h"
#include "daemon/server.h"
#include "proto/units.h"

static gpud_code measure(int fd, uint64_t *bytes, gpud_error *error) {
    const int needed = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL;
    const int harmful = F_SEAL_WRITE | F_SEAL_FUTURE_WRITE;
    /* The seals come first: asking for them never reaches a file system that could block. */
    int seals = fcntl(fd, F_GET_SEALS);
    struct statfs kind;
    struct stat status;
    if (seals < 0 || (seals & (needed | harmful)) != needed ||
        (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDWR || fstatfs(fd, &kind) != 0 ||
        kind.f_type != TMPFS_MAGIC || fstat(fd, &status) != 0) {
        return fail(error, GPUD_INVALID,
                    "a buffer must be a writable memfd with the seals SHRINK, GROW and SEAL");
    }
    *bytes = (uint64_t)status.st_size;
    if (*bytes < MIN_RING_BYTES || *bytes > MAX_RING_BYTES || *bytes % MIN_RING_BYTES != 0) {
        return fail(error, GPUD_LIMIT, "a buffer is a multiple of %s up to %s, not %s",
                    format_bytes(MIN_RING_BYTES).text, format_bytes(MAX_RING_BYTES).text,
                    format_bytes(*bytes).text);
    }
    return GPUD_OK;
}

buffer **buffer_find(connection *in, uint32_t client_id) {
    for (size_t i = 0; i < MAX_BUFFERS_PER_CONNECTION; i++) {
        if (in->buffers[i] != NULL && in->buffers[i]->client_id == client_id) {
            return &in->buffers[i];
        }
    }
    return NULL;
}

gpud_code buffer_attach(connection *to, uint32_t client_id, int *fd, gpud_error *error) {
    if (client_id == 0 || buffer_find(to, client_id) != NULL) {
        return fail(error, GPUD_INVALID, "buffer id %u is 0 or in use", client_id);
    }
    size_t place = 0;
    while (place < MAX_BUFFERS_PER_CONNECTION && to->buffers[place] != NULL) {
        place++;
    }
    if (place == MAX_BUFFERS_PER_CONNECTION) {
        return fail(error, GPUD_LIMIT, "a connection has at most %d buffers; release one",
                    MAX_BUFFERS_PER_CONNECTION);
    }
    uint64_t bytes = 0;
    TRY(user_check_descriptors(to->user, 1, error));
    TRY(measure(*fd, &bytes, error));
    uint64_t limit = to->server->config->shared_memory_per_user;
    if (to->user->shared_memory_bytes + bytes > limit) {
        return fail(error, GPUD_LIMIT,
                    "your clients would share over %s with the daemon (its "
                    "shared-memory-per-user); run fewer at once",
                    format_bytes(limit).text);
    }
    buffer *self = NEW(buffer);
    self->server = to->server;
    self->owner = to->user;
    self->client_id = client_id;
    self->id = ++to->server->buffers_made;
    self->fd = *fd;
    self->bytes = bytes;
    self->attached = true;
    self->owner->shared_memory_bytes += bytes;
    self->owner->buffers++;
    to->buffers[place] = self;
    *fd = -1;
    return GPUD_OK;
}

static void destroy_if_unused(buffer *self) {
    if (!self->attached && !self->in_use) {
        devices_take_back_ring(self->server, self);
        self->owner->shared_memory_bytes -= self->bytes;
        self->owner->buffers--;
        close(self->fd);
        free(self);
    }
}

void buffer_detach(buffer **entry) {
    if (*entry != NULL) {
        (*entry)->attached = false;
        destroy_if_unused(*entry);
        *entry = NULL;
    }
}

gpud_code buffer_borrow(connection *from, uint32_t client_id, buffer **out, gpud_error *error) {
    buffer **entry = buffer_find(from, client_id);
    if (entry == NULL || (*entry)->in_use) {
        return fail(error, GPUD_INVALID, "the request needs a ring, and buffer %u is %s", client_id,
                    entry == NULL ? "not attached" : "in use by another request");
    }
    (*entry)->in_use = true;
    *out = *entry;
    return GPUD_OK;
}

void buffer_give_back(buffer **borrowed) {
    if (*borrowed != NULL) {
        (*borrowed)->in_use = false;
        destroy_if_unused(*borrowed);
        *borrowed = NULL;
    }
}
