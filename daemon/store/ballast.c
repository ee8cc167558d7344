/* Nothing here can fail in a way that matters: without ballast, a full disk is merely full. */
#include "daemon/store/ballast.h"

#include <fcntl.h>
#include <unistd.h>

#include "daemon/store/blob_file.h"
#include "proto/bounds.h"
#include "proto/files.h"

#define BALLAST_PATH "../ballast"
#define BALLAST_BYTES MIB

void ballast_drop(int spool) {
    unlinkat(spool, BALLAST_PATH, 0);
}

void ballast_restore(int spool, uint64_t spare) {
    if (blob_check_space(spool, 2 * BALLAST_BYTES, spare, NULL) == GPUD_OK) {
        int fd = openat(spool, BALLAST_PATH, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (fd >= 0) {
            file_reserve(fd, BALLAST_BYTES, "", NULL);
            close(fd);
        }
    }
}
