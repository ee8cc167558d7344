/* Opens and syncs blobs relative to the spool's descriptor, never by a path. */
#include "daemon/store/blob_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "proto/files.h"
#include "proto/units.h"

blob_name blob_file_name(uint64_t id) {
    blob_name name;
    snprintf(name.text, sizeof name.text, "%016" PRIx64, id);
    return name;
}

blob_name blob_draft_name(uint64_t id) {
    blob_name name;
    snprintf(name.text, sizeof name.text, "%016" PRIx64 ".part", id);
    return name;
}

gpud_code blob_file_open(int spool, uint64_t id, int *fd, gpud_error *error) {
    blob_name name = blob_file_name(id);
    *fd = openat(spool, name.text, O_RDONLY | O_CLOEXEC);
    return *fd < 0 ? fail_errno(error, "cannot open %s in " BLOB_FILE_NAME, name.text) : GPUD_OK;
}

gpud_code blob_check_space(int spool, uint64_t bytes, uint64_t spare, gpud_error *error) {
    struct statvfs disk;
    if (fstatvfs(spool, &disk) != 0) {
        return fail_errno(error, "cannot measure " BLOB_FILE_NAME);
    }
    uint64_t available = (uint64_t)disk.f_bavail * disk.f_frsize;
    if (disk.f_blocks > 0 && available < bytes + spare) {
        return fail(error, GPUD_NO_SPACE,
                    "the daemon's disk is too full: the job needs %s, %s is free, and %s must stay "
                    "free; make space there, or use 'run' with files, which stores nothing",
                    format_bytes(bytes).text, format_bytes(available).text,
                    format_bytes(spare).text);
    }
    return GPUD_OK;
}

gpud_code blob_file_create(int spool, uint64_t id, uint64_t bytes, uint64_t spare, int *fd,
                           gpud_error *error) {
    struct stat status;
    *fd = openat(spool, blob_draft_name(id).text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (*fd < 0 || fstat(*fd, &status) != 0) {
        return fail_errno(error, "cannot make a file in " BLOB_FILE_NAME);
    }
    if ((uint64_t)status.st_size == bytes) {
        return GPUD_OK;
    }
    TRY(blob_check_space(spool, bytes, spare, error));
    gpud_code code = file_reserve(*fd, bytes, BLOB_FILE_NAME, error);
    if (code != GPUD_OK) { /* ext4 keeps what it did get, which is all that was left */
        unlinkat(spool, blob_draft_name(id).text, 0);
        file_close(fd);
    }
    return code;
}

gpud_code blob_files_publish(int spool, const uint64_t *ids, const int *fds, size_t count,
                             gpud_error *error) {
    for (size_t i = 0; i < count; i++) {
        if (fdatasync(fds[i]) != 0 || renameat(spool, blob_draft_name(ids[i]).text, spool,
                                               blob_file_name(ids[i]).text) != 0) {
            return fail_errno(error, "cannot sync " BLOB_FILE_NAME);
        }
    }
    if (count > 0 && fsync(spool) != 0) {
        return fail_errno(error, "cannot sync " BLOB_FILE_NAME);
    }
    return GPUD_OK;
}
