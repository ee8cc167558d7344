/* An input file, opened so that any part of it can be read. A pipe is first copied whole to a
 * temporary file, because a job needs its arrays' sizes before it starts. */
#ifndef CLIENT_LIB_ARRAYS_SOURCE_H
#define CLIENT_LIB_ARRAYS_SOURCE_H

#include "client/lib/arrays/storage.h"

typedef struct source {
    const char *name;
    int fd;
    uint64_t start, bytes; /* standard input need not be at the start of its file */
    struct stat status;
} source;

/* "-" is standard input. Call source_close whether or not it succeeds. */
gpud_code source_open(source *self, const char *path, gpud_error *error);
void source_close(source *self);

/* Fails if it ends before `offset + length`. */
gpud_code source_read(const source *self, uint64_t offset, void *data, uint64_t length,
                      gpud_error *error);

/* The array whose elements lie at `offset` in it. */
gpud_code source_view(const source *self, const gpud_array_type *type, const char *label,
                      uint64_t offset, gpud_array **out, gpud_error *error);

#endif
