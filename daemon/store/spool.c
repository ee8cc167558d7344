/* Reference counts live on the loop. Files are deleted on libuv's thread pool. */
#include "daemon/store/spool.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "daemon/memory.h"
#include "daemon/store/blob_file.h"
#include "proto/files.h"

gpud_code spool_open(spool *self, uv_loop_t *loop, const char *path, const spool_hooks *hooks,
                     gpud_error *error) {
    *self = (spool){.loop = loop, .folder = -1, .hooks = hooks};
    STAILQ_INIT(&self->due);
    TRY(folder_make(path, 0700, error));
    self->folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return self->folder < 0 ? fail_errno(error, "cannot open %s", path) : GPUD_OK;
}

void spool_set_start(spool *self, uint64_t start) {
    self->next_id = start << 40;
}

static void free_blob(void *value) {
    blob *gone = value;
    for (blob_watcher *each = STAILQ_FIRST(&gone->watchers), *next; each != NULL; each = next) {
        next = STAILQ_NEXT(each, link);
        free(each);
    }
    free(gone);
}

void spool_close(spool *self) {
    id_map_clear(&self->blobs, free_blob);
    file_close(&self->folder);
}

static uint64_t charge_of(const blob *counted) {
    return counted->state == BLOB_LOST ? 0 : blob_charge(counted->bytes);
}

static blob *add(spool *self, uint64_t id, user *owner, uint64_t bytes, blob_state state) {
    blob *added = NEW(blob);
    *added = (blob){.id = id, .bytes = bytes, .owner = owner, .references = 1, .state = state};
    STAILQ_INIT(&added->watchers);
    owner->spool_bytes += charge_of(added);
    id_map_put(&self->blobs, id, added);
    return added;
}

blob *spool_create(spool *self, user *owner, uint64_t bytes) {
    return add(self, self->next_id++, owner, bytes, BLOB_PENDING);
}

blob *spool_hold(spool *self, uint64_t id) {
    blob *found = id_map_get(&self->blobs, id);
    if (found != NULL) {
        found->references++;
    }
    return found;
}

blob *spool_restore(spool *self, uint64_t id, user *owner, uint64_t bytes, bool awaited) {
    blob *found = spool_hold(self, id);
    if (found == NULL) {
        bool whole = faccessat(self->folder, blob_file_name(id).text, F_OK, 0) == 0;
        found = add(self, id, owner, bytes, whole ? BLOB_STORED : BLOB_LOST);
    }
    if (awaited) {
        spool_set_state(self, found, BLOB_PENDING);
    }
    return found;
}

gpud_code spool_remove_strays(spool *self, gpud_error *error) {
    int fd = openat(self->folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (listing == NULL) {
        return fail_errno(error, "cannot list " BLOB_FILE_NAME);
    }
    for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
        uint64_t id = strtoull(entry->d_name, NULL, 16);
        const blob *known = id_map_get(&self->blobs, id);
        bool draft = strcmp(entry->d_name, blob_draft_name(id).text) == 0;
        bool ours = draft || strcmp(entry->d_name, blob_file_name(id).text) == 0;
        if (ours && (known == NULL || (draft && known->state != BLOB_PENDING))) {
            unlinkat(self->folder, entry->d_name, 0);
        }
    }
    closedir(listing);
    return GPUD_OK;
}

typedef struct deletion {
    uv_work_t work;
    int folder;
    uint64_t id;
} deletion;

static void delete_file(uv_work_t *work) {
    const deletion *self = CONTAINER_OF(work, deletion, work);
    unlinkat(self->folder, blob_draft_name(self->id).text, 0);
    unlinkat(self->folder, blob_file_name(self->id).text, 0);
}

static void free_deletion(uv_work_t *work, int status) {
    (void)status;
    free(CONTAINER_OF(work, deletion, work));
}

static void delete_files(const spool *self, const blob *gone) {
    deletion *task = NEW(deletion);
    task->folder = self->folder;
    task->id = gone->id;
    uv_queue_work(self->loop, &task->work, delete_file, free_deletion);
}

void spool_release(spool *self, blob *held) {
    if (held == NULL) {
        return;
    }
    if (--held->references == 1 && held->state == BLOB_SAVING) {
        self->hooks->on_unwanted(self, held);
    }
    if (held->references == 0) {
        self->hooks->on_destroy(self, held);
        delete_files(self, held);
        held->owner->spool_bytes -= charge_of(held);
        free_blob(id_map_take(&self->blobs, held->id));
    }
}

void blob_watch(blob *watched, blob_changed *function, void *context, uint64_t key) {
    blob_watcher *added = NEW(blob_watcher);
    *added = (blob_watcher){function, context, key, watched->id};
    STAILQ_INSERT_TAIL(&watched->watchers, added, link);
}

static void remove_watcher(watcher_list *list, const void *context) {
    for (blob_watcher *each = STAILQ_FIRST(list); each != NULL; each = STAILQ_NEXT(each, link)) {
        if (each->context == context) {
            STAILQ_REMOVE(list, each, blob_watcher, link);
            free(each);
            return;
        }
    }
}

void blob_unwatch(spool *self, blob *watched, const void *context) {
    remove_watcher(&watched->watchers, context);
    remove_watcher(&self->due, context);
}

/* A watcher may change other blobs. Theirs are then called from this same loop, so that a chain of
 * any length takes no stack. */
void spool_wake_watchers(spool *self, blob *changed) {
    STAILQ_CONCAT(&self->due, &changed->watchers);
    if (self->notifying) {
        return;
    }
    self->notifying = true;
    for (blob_watcher *next; (next = STAILQ_FIRST(&self->due)) != NULL;) {
        STAILQ_REMOVE_HEAD(&self->due, link);
        blob_watcher due = *next;
        free(next);
        due.function(due.context, due.key, due.blob);
    }
    self->notifying = false;
}

void spool_set_state(spool *self, blob *changed, blob_state state) {
    if (changed->state == state) {
        return;
    }
    changed->owner->spool_bytes -= charge_of(changed);
    changed->state = state;
    changed->owner->spool_bytes += charge_of(changed);
    if (state == BLOB_LOST) {
        delete_files(self, changed);
    }
    spool_wake_watchers(self, changed);
}

void spool_release_dropped(spool *self, dropped_blobs *dropped, bool committed) {
    for (size_t i = 0; committed && i < dropped->count; i++) {
        spool_release(self, id_map_get(&self->blobs, dropped->ids[i]));
    }
    free(dropped->ids);
    *dropped = (dropped_blobs){0};
}
