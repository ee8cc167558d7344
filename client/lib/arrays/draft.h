/* A file that is being written, and that appears under its name whole or not at all. Where the
 * file system allows, it has no name until then, so that not even SIGKILL leaves anything behind.
 */
#ifndef CLIENT_LIB_ARRAYS_DRAFT_H
#define CLIENT_LIB_ARRAYS_DRAFT_H

#include <limits.h>
#include <stdbool.h>

#include "proto/error.h"

typedef enum draft_kind {
    DRAFT_FILE,
    DRAFT_DEVICE, /* such as /dev/null: written in place, at any offset */
    DRAFT_STREAM, /* a pipe, a terminal or an inherited descriptor: written in place, in order */
} draft_kind;

typedef struct draft {
    draft_kind kind;
    int fd, folder;
    char path[PATH_MAX];          /* as the user gave it */
    char name[NAME_MAX + 1];      /* in `folder`, after symbolic links */
    char temporary[NAME_MAX + 1]; /* its name for now, if it has one */
} draft;

/* Call draft_close whether or not it succeeds. */
gpud_code draft_open(draft *self, const char *path, gpud_error *error);
gpud_code draft_publish(draft *self, gpud_error *error);
void draft_close(draft *self);

#endif
