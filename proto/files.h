/* Whole reads and writes, and folders. `name` is what a message calls the file. */
#ifndef PROTO_FILES_H
#define PROTO_FILES_H

#include <stdbool.h>
#include <sys/types.h>

#include "proto/error.h"

/* Reaching the end of the file early is an error. */
gpud_code file_read_at(int fd, void *data, uint64_t length, uint64_t offset, const char *name,
                       gpud_error *error);
gpud_code file_write_at(int fd, const void *data, uint64_t length, uint64_t offset,
                        const char *name, gpud_error *error);
/* At the current position, so that pipes and terminals work. */
gpud_code file_write(int fd, const void *data, uint64_t length, const char *name,
                     gpud_error *error);
/* Claims the space now where the file system can, so that a full disk shows before the work. */
gpud_code file_reserve(int fd, uint64_t length, const char *name, gpud_error *error);
/* Closes `*fd` unless it is -1, and sets it to -1. */
void file_close(int *fd);

/* Like mkdir -p, with `mode` for each folder that it makes, whatever the umask. The new entries
 * are synced. */
gpud_code folder_make(const char *path, mode_t mode, gpud_error *error);
/* Whether `path`, or its nearest existing parent, is on a network file system. */
bool folder_is_remote(const char *path);

/* `out` has PATH_MAX bytes. */
PRINTF_LIKE(3, 4) gpud_code path_format(char *out, gpud_error *error, const char *format, ...);
/* Writes the folder that holds `path` to `out` (PATH_MAX bytes); returns the last part of `path`.
 */
const char *path_split(const char *path, char *out);

#endif
