/* The files of the spool, which the daemon and its workers both use. A blob is one array's bare
 * elements, in a file named by the blob's id. All of these block. */
#ifndef DAEMON_STORE_BLOB_FILE_H
#define DAEMON_STORE_BLOB_FILE_H

#include "proto/error.h"

/* What messages call a blob's file. */
#define BLOB_FILE_NAME "the daemon's spool"

typedef struct blob_name {
    char text[24];
} blob_name;

blob_name blob_file_name(uint64_t id);
gpud_code blob_file_open(int spool, uint64_t id, int *fd, gpud_error *error);
/* Makes it empty if it exists, and claims `bytes` of the disk for it. */
gpud_code blob_file_create(int spool, uint64_t id, uint64_t bytes, int *fd, gpud_error *error);
/* Makes the files' data, and then their names, survive a power cut. */
gpud_code blob_files_sync(int spool, const int *fds, size_t count, gpud_error *error);

#endif
