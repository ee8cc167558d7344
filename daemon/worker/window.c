/* Maps and pins. The daemon has checked that a client's memfd cannot shrink under the mapping. */
#include "daemon/worker/window.h"

#include <errno.h>
#include <sys/mman.h>

#include "proto/files.h"
#include "proto/units.h"

window window_make(int fd, uint64_t bytes) {
    return (window){.fd = fd, .bytes = bytes};
}

gpud_code window_prepare(window *self, const backend *device, gpud_error *error) {
    if (self->host != NULL) {
        return GPUD_OK;
    }
    int flags = self->fd >= 0 ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS;
    void *host = mmap(NULL, self->bytes, PROT_READ | PROT_WRITE, flags | MAP_POPULATE, self->fd, 0);
    if (host == MAP_FAILED) {
        return fail_errno(error, "cannot map %s of memory", format_bytes(self->bytes).text);
    }
    void *alias = NULL;
    gpud_code code = device->pin(host, self->bytes, &alias, error);
    if (code != GPUD_OK) {
        munmap(host, self->bytes);
        return code;
    }
    file_close(&self->fd);
    self->host = host;
    self->alias = alias;
    return GPUD_OK;
}

void window_destroy(window *self, const backend *device) {
    if (self->host != NULL) {
        device->unpin(self->host);
        munmap(self->host, self->bytes);
        self->host = NULL;
    }
    file_close(&self->fd);
}
