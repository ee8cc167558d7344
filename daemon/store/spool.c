/* Reference counts live on the loop. Files are deleted on libuv's thread pool. */
#include "daemon/store/spool.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "daemon/memory.h"
#include "daemon/store/blob_file.h"
#include "proto/files.h"
#include "proto/units.h"

gpud_code spool_open(spool *self, uv_loop_t *loop, const char *path, uint64_t start,
                     gpud_error *error) {
    *self = (spool){.loop = loop, .folder = -1, .next_id = start << 40};
    TRY(folder_make(path, 0700, error));
    self->folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return self->folder < 0 ? fail_errno(error, "cannot open %s", path) : GPUD_OK;
}

void spool_close(spool *self) {
    id_map_clear(&self->blobs, free);
    file_close(&self->folder);
}

static blob *add(spool *self, uint64_t id, user *owner, uint64_t bytes) {
    blob *added = NEW(blob);
    *added = (blob){.id = id, .bytes = bytes, .owner = owner, .references = 1};
    owner->spool_bytes += bytes;
    id_map_put(&self->blobs, id, added);
    return added;
}

blob *spool_create(spool *self, user *owner, uint64_t bytes) {
    return add(self, self->next_id++, owner, bytes);
}

blob *spool_hold(spool *self, uint64_t id) {
    blob *found = id_map_get(&self->blobs, id);
    if (found != NULL) {
        found->references++;
    }
    return found;
}

blob *spool_restore(spool *self, const blob_row *row, user *owner) {
    blob *known = spool_hold(self, row->blob);
    return known != NULL ? known : add(self, row->blob, owner, row->bytes);
}

gpud_code spool_remove_strays(spool *self, gpud_error *error) {
    int fd = openat(self->folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (listing == NULL) {
        return fail_errno(error, "cannot list " BLOB_FILE_NAME);
    }
    for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
        uint64_t id = strtoull(entry->d_name, NULL, 16);
        bool ours = strcmp(entry->d_name, blob_file_name(id).text) == 0;
        if (ours && id_map_get(&self->blobs, id) == NULL) {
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
    unlinkat(self->folder, blob_file_name(self->id).text, 0);
}

static void free_deletion(uv_work_t *work, int status) {
    (void)status;
    free(CONTAINER_OF(work, deletion, work));
}

void spool_release(spool *self, blob *held) {
    if (held == NULL || --held->references > 0) {
        return;
    }
    deletion *task = NEW(deletion);
    task->folder = self->folder;
    task->id = held->id;
    uv_queue_work(self->loop, &task->work, delete_file, free_deletion);
    held->owner->spool_bytes -= held->bytes;
    free(id_map_take(&self->blobs, held->id));
}

void spool_release_dropped(spool *self, dropped_blobs *dropped, bool committed) {
    for (size_t i = 0; committed && i < dropped->count; i++) {
        spool_release(self, id_map_get(&self->blobs, dropped->ids[i]));
    }
    free(dropped->ids);
    *dropped = (dropped_blobs){0};
}

gpud_code spool_check_space(const spool *self, uint64_t bytes, uint64_t spare, gpud_error *error) {
    struct statvfs disk;
    if (fstatvfs(self->folder, &disk) != 0) {
        return fail_errno(error, "cannot measure " BLOB_FILE_NAME);
    }
    uint64_t available = (uint64_t)disk.f_bavail * disk.f_frsize;
    if (disk.f_blocks > 0 && available < bytes + spare) {
        return fail(error, GPUD_NO_SPACE,
                    "the daemon's disk is too full: the job needs %s, %s is free, and %s must stay "
                    "free; make space there, or use 'run', which stores nothing",
                    format_bytes(bytes).text, format_bytes(available).text,
                    format_bytes(spare).text);
    }
    return GPUD_OK;
}
