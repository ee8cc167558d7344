/* The blobs in the spool folder: who owns each, and how many references it has.
 *
 * A blob counts against its owner from its creation, before its file exists. Its file is deleted
 * only after the deletion of the last row that names it is committed, so a crash can leave a stray
 * file, which the next start removes. A row may name a blob that has no file: one that a queued job
 * is to make, or one that was lost. */
#ifndef DAEMON_STORE_SPOOL_H
#define DAEMON_STORE_SPOOL_H

#include <uv.h>

#include "daemon/store/blob_rows.h"
#include "daemon/users.h"

typedef enum blob_state {
    BLOB_PENDING, /* its elements are still to come */
    BLOB_SAVING,  /* they are on a device, and on their way to disk */
    BLOB_STORED,
    BLOB_LOST, /* they never came, or were lost before they reached the disk */
} blob_state;

typedef void blob_changed(void *context, uint64_t key, uint64_t blob);

typedef struct blob_watcher {
    blob_changed *function;
    void *context;
    uint64_t key, blob;
    STAILQ_ENTRY(blob_watcher) link;
} blob_watcher;

typedef STAILQ_HEAD(watcher_list, blob_watcher) watcher_list;

typedef struct blob {
    uint64_t id, bytes;
    user *owner;
    uint64_t references;
    blob_state state;
    uint64_t maker;    /* the job that makes it, if one does */
    uint64_t resident; /* a bit for each device that has it */
    watcher_list watchers;
} blob;

typedef struct spool spool;

typedef struct spool_hooks {
    void (*on_unwanted)(spool *self, blob *saving); /* only its maker still holds it */
    void (*on_destroy)(spool *self, blob *gone);
} spool_hooks;

struct spool {
    uv_loop_t *loop;
    int folder;
    const spool_hooks *hooks;
    id_map blobs;
    uint64_t next_id;
    watcher_list due;
    bool notifying;
};

gpud_code spool_open(spool *self, uv_loop_t *loop, const char *path, const spool_hooks *hooks,
                     gpud_error *error);
/* Before the first spool_create: a number that no earlier daemon on this folder had. It keeps blob
 * ids unique, even against a dead daemon's worker that is still writing. */
void spool_set_start(spool *self, uint64_t start);
/* Forgets the blobs and leaves their files. */
void spool_close(spool *self);

/* At start-up: counts each row's reference, and then deletes the files that have none. A blob is
 * `awaited` if the row is that of the unfinished job that makes it. */
blob *spool_restore(spool *self, uint64_t id, user *owner, uint64_t bytes, bool awaited);
gpud_code spool_remove_strays(spool *self, gpud_error *error);

/* The caller holds the one reference. */
blob *spool_create(spool *self, user *owner, uint64_t bytes);
/* Adds a reference. NULL if there is no such blob. */
blob *spool_hold(spool *self, uint64_t id);
void spool_release(spool *self, blob *held);
/* Releases the references of deleted rows if the deletion was `committed`, and frees the list. */
void spool_release_dropped(spool *self, dropped_blobs *dropped, bool committed);

void spool_set_state(spool *self, blob *changed, blob_state state);
/* Has `function` called once, at the blob's next change of state, if that comes, or sooner. */
void blob_watch(blob *watched, blob_changed *function, void *context, uint64_t key);
/* For a context that watches only that blob, and only once. */
void blob_unwatch(spool *self, blob *watched, const void *context);
void spool_wake_watchers(spool *self, blob *changed);

#endif
