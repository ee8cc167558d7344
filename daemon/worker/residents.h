/* The blobs that stay in the device's memory between jobs. The daemon decides which: it has one
 * evicted only while no job here uses it. Any thread may call. */
#ifndef DAEMON_WORKER_RESIDENTS_H
#define DAEMON_WORKER_RESIDENTS_H

#include "daemon/worker/backend.h"

typedef struct residents residents;

gpud_code residents_create(const backend *device, residents **out, gpud_error *error);
void residents_destroy(residents *self);

/* The blob's memory, which is allocated if it has none. It holds the blob only after a load. */
gpud_code residents_place(residents *self, uint64_t blob, uint64_t bytes, backend_stream *stream,
                          void **memory, gpud_error *error);
/* True if the caller is to fill it, and then call residents_end_load. Waits while another does. */
bool residents_begin_load(residents *self, uint64_t blob);
void residents_end_load(residents *self, uint64_t blob, bool filled);

/* For the main thread. The memory is free when it returns. */
void residents_evict(residents *self, uint64_t blob);

#endif
