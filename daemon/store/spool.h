/* The blobs in the spool folder: who owns each, and how many references it has.
 *
 * A blob counts against its owner from its creation, before its file exists. Its file is synced
 * before any row names it, and is deleted only after the last such row's deletion is committed.
 * So a crash can leave a stray file, which the next start removes, but never a row without one. */
#ifndef DAEMON_STORE_SPOOL_H
#define DAEMON_STORE_SPOOL_H

#include <uv.h>

#include "daemon/store/blob_rows.h"
#include "daemon/users.h"

typedef struct blob {
    uint64_t id, bytes;
    user *owner;
    uint64_t references;
} blob;

typedef struct spool {
    uv_loop_t *loop;
    int folder;
    id_map blobs;
    uint64_t next_id;
} spool;

/* `start` is a number that no earlier daemon on this folder had. It keeps blob ids unique, even
 * against a dead daemon's worker that is still writing. */
gpud_code spool_open(spool *self, uv_loop_t *loop, const char *path, uint64_t start,
                     gpud_error *error);
/* Forgets the blobs and leaves their files. */
void spool_close(spool *self);

/* At start-up: counts each row's reference, and then deletes the files that have none. */
blob *spool_restore(spool *self, const blob_row *row, user *owner);
gpud_code spool_remove_strays(spool *self, gpud_error *error);

/* The caller holds the one reference. */
blob *spool_create(spool *self, user *owner, uint64_t bytes);
/* Adds a reference. NULL if there is no such blob. */
blob *spool_hold(spool *self, uint64_t id);
void spool_release(spool *self, blob *held);
/* Releases the references of deleted rows if the deletion was `committed`, and frees the list. */
void spool_release_dropped(spool *self, dropped_blobs *dropped, bool committed);

/* Blocks. Fails unless the disk can take `bytes` and still have `spare` free. */
gpud_code spool_check_space(const spool *self, uint64_t bytes, uint64_t spare, gpud_error *error);

#endif
