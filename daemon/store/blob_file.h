/* The files of the spool, which the daemon and its workers both use. A blob is one array's bare
 * elements, in a file named by the blob's id. It is written under a draft name, and renamed
 * once it is synced, so a file under the real name is always whole. All of these block. */
#ifndef DAEMON_STORE_BLOB_FILE_H
#define DAEMON_STORE_BLOB_FILE_H

#include "proto/error.h"

/* What messages call a blob's file. */
#define BLOB_FILE_NAME "the daemon's spool"

typedef struct blob_name {
    char text[24];
} blob_name;

blob_name blob_file_name(uint64_t id);
blob_name blob_draft_name(uint64_t id);
gpud_code blob_file_open(int spool, uint64_t id, int *fd, gpud_error *error);
/* Opens its draft. Unless that is done already, claims `bytes` of the disk, leaving `spare` free.
 */
gpud_code blob_file_create(int spool, uint64_t id, uint64_t bytes, uint64_t spare, int *fd,
                           gpud_error *error);
/* Makes the drafts' data, and then their real names, survive a power cut. */
gpud_code blob_files_publish(int spool, const uint64_t *ids, const int *fds, size_t count,
                             gpud_error *error);
gpud_code blob_check_space(int spool, uint64_t bytes, uint64_t spare, gpud_error *error);

#endif
