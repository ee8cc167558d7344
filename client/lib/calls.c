/* Single requests, and the ring that they move data through. A connection keeps its ring, so that
 * a worker pins it only once. */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "client/lib/client.h"
#include "proto/files.h"

/* Small enough to set up in a few milliseconds, large enough to keep a disk and a GPU busy. */
#define FULL_RING_BYTES (16 * MIB)

static gpud_code ask(gpud_client *self, Wire__Request request, int fd, cargo *arrays,
                     Wire__Reply__BodyCase expected, Wire__Reply **out, gpud_error *error) {
    Wire__Reply *reply = NULL;
    TRY(client_exchange(self, &request, 1, fd, arrays, &reply, error));
    gpud_code code = reply_check(reply, expected, error);
    if (code == GPUD_OK && out != NULL) {
        *out = reply;
    } else {
        message_free(reply);
    }
    return code;
}

static gpud_code attach_ring(gpud_client *self, int fd, uint64_t bytes, gpud_error *error) {
    if (fd < 0 || ftruncate(fd, (off_t)bytes) != 0 ||
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
        return fail_errno(error, "cannot make shared memory");
    }
    char *ring = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (ring == MAP_FAILED) {
        return fail_errno(error, "cannot map shared memory");
    }
    Wire__Buffer buffer = WIRE__BUFFER__INIT;
    buffer.id = RING_ID;
    gpud_code code = ask(self, REQUEST_WITH(ATTACH_BUFFER, attach_buffer, &buffer), fd, NULL,
                         WIRE__REPLY__BODY_DONE, NULL, error);
    if (code != GPUD_OK) {
        munmap(ring, bytes);
        return code;
    }
    self->ring = ring;
    self->ring_bytes = bytes;
    return GPUD_OK;
}

static gpud_code provide_ring(gpud_client *self, uint64_t traffic, gpud_error *error) {
    uint64_t bytes = MIN_RING_BYTES;
    while (bytes < min_u64(traffic, FULL_RING_BYTES)) {
        bytes *= 2;
    }
    if (self->ring_bytes >= bytes) {
        return GPUD_OK;
    }
    if (self->ring != NULL) {
        Wire__Buffer buffer = WIRE__BUFFER__INIT;
        buffer.id = RING_ID;
        TRY(ask(self, REQUEST_WITH(RELEASE_BUFFER, release_buffer, &buffer), -1, NULL,
                WIRE__REPLY__BODY_DONE, NULL, error));
        munmap(self->ring, self->ring_bytes);
        self->ring = NULL;
        self->ring_bytes = 0;
    }
    int fd = memfd_create("gpud-ring", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    gpud_code code = attach_ring(self, fd, bytes, error);
    file_close(&fd);
    return code;
}

gpud_code client_call_once(gpud_client *self, Wire__Request request, cargo *arrays,
                           Wire__Reply__BodyCase expected, Wire__Reply **reply, gpud_error *error) {
    if (arrays != NULL && arrays->bytes > 0) {
        TRY(provide_ring(self, arrays->bytes, error));
    }
    return ask(self, request, -1, arrays, expected, reply, error);
}

gpud_code client_call(gpud_client *self, Wire__Request request, cargo *arrays,
                      Wire__Reply__BodyCase expected, Wire__Reply **reply, gpud_error *error) {
    for (;;) {
        gpud_code code = client_call_once(self, request, arrays, expected, reply, error);
        if (code != GPUD_UNREACHABLE || self->channel.socket >= 0) {
            return code;
        }
        TRY(client_reconnect(self, error));
    }
}
