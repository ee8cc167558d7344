/* Host memory that the device can reach: a client's ring, or the worker's own staging area.
 * It is mapped and pinned on first use, and only once. One thread at a time uses a window. */
#ifndef DAEMON_WORKER_WINDOW_H
#define DAEMON_WORKER_WINDOW_H

#include "daemon/worker/backend.h"

typedef struct window {
    int fd; /* a sealed memfd until it is mapped, or -1 */
    uint64_t bytes;
    char *host;
    char *alias; /* the same memory, as kernels address it */
} window;

/* Takes over `fd`; -1 gives private memory. */
window window_make(int fd, uint64_t bytes);
gpud_code window_prepare(window *self, const backend *device, gpud_error *error);
/* May wait for the device to go idle. */
void window_destroy(window *self, const backend *device);

#endif
