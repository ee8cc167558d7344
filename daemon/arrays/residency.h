/* Which blobs a device's worker keeps in its memory.
 *
 * A blob that a running job uses is pinned, and is covered by that job's reservation. The others
 * are idle: they live in whatever is not reserved, and the least recently used give way when a job
 * needs it. An idle blob is always on disk too, so evicting it loses nothing. */
#ifndef DAEMON_ARRAYS_RESIDENCY_H
#define DAEMON_ARRAYS_RESIDENCY_H

#include "daemon/store/spool.h"

struct device;

typedef struct residency {
    id_map by_blob;
    TAILQ_HEAD(, resident_blob) idle; /* the first was used longest ago */
    uint64_t idle_bytes;
} residency;

void residency_init(struct device *on);
void residency_pin(struct device *on, blob *used);
void residency_unpin(struct device *on, blob *used);
/* Evicts until what is idle fits beside what is reserved. */
void residency_make_room(struct device *on);
/* For when its worker has gone. */
void residency_forget_all(struct device *on);
/* The spool's hook. */
void residency_drop_blob(spool *blobs, blob *gone);

#endif
