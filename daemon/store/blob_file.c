/* Opens and syncs blobs relative to the spool's descriptor, never by a path. */
#include "daemon/store/blob_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "proto/files.h"

blob_name blob_file_name(uint64_t id) {
    blob_name name;
    snprintf(name.text, sizeof name.text, "%016" PRIx64, id);
    return name;
}

gpud_code blob_file_open(int spool, uint64_t id, int *fd, gpud_error *error) {
    blob_name name = blob_file_name(id);
    *fd = openat(spool, name.text, O_RDONLY | O_CLOEXEC);
    return *fd < 0 ? fail_errno(error, "cannot open %s in " BLOB_FILE_NAME, name.text) : GPUD_OK;
}

gpud_code blob_file_create(int spool, uint64_t id, uint64_t bytes, int *fd, gpud_error *error) {
    *fd = openat(spool, blob_file_name(id).text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (*fd < 0) {
        return fail_errno(error, "cannot make a file in " BLOB_FILE_NAME);
    }
    return file_reserve(*fd, bytes, BLOB_FILE_NAME, error);
}

gpud_code blob_files_sync(int spool, const int *fds, size_t count, gpud_error *error) {
    for (size_t i = 0; i < count; i++) {
        if (fdatasync(fds[i]) != 0) {
            return fail_errno(error, "cannot sync " BLOB_FILE_NAME);
        }
    }
    if (count > 0 && fsync(spool) != 0) {
        return fail_errno(error, "cannot sync " BLOB_FILE_NAME);
    }
    return GPUD_OK;
}
