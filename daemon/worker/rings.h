/* The clients' rings that this worker has been given. Only the main thread calls these. The
 * daemon lends a ring to one job at a time, and drops it only when no job has it. */
#ifndef DAEMON_WORKER_RINGS_H
#define DAEMON_WORKER_RINGS_H

#include "daemon/worker/window.h"

typedef struct rings rings;

rings *rings_create(const backend *device);
void rings_destroy(rings *self);

/* Takes over `fd`. */
void rings_add(rings *self, uint64_t id, int fd, uint64_t bytes);
window *rings_find(const rings *self, uint64_t id);
void rings_drop(rings *self, uint64_t id);

#endif
