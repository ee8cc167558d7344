/* Where an array's elements lie: in memory, or in a run of a file's bytes. Any number of threads
 * may read and write different parts at once. */
#ifndef CLIENT_LIB_ARRAYS_STORAGE_H
#define CLIENT_LIB_ARRAYS_STORAGE_H

#include <sys/stat.h>

#include "client/lib/gpud.h"
#include "proto/array.h"
#include "proto/bounds.h"

#define MAX_NOTES 6

struct gpud_array {
    gpud_array_type type;
    char label[MAX_LABEL_BYTES + 1]; /* what messages call it */

    char *data;
    bool owns_data;

    int fd; /* its own, or -1 if it is in `data` */
    uint64_t file_offset;
    bool watched; /* then a read fails if the file is no longer as in `opened` */
    struct stat opened;

    char *notes[MAX_NOTES];
    size_t note_count;
};

/* With no elements yet. */
gpud_code array_create(const gpud_array_type *type, const char *label, gpud_array **out,
                       gpud_error *error);
/* With room for its elements: in memory if they are few, else in a temporary file. */
gpud_code array_create_scratch(const gpud_array_type *type, const char *label, gpud_array **out,
                               gpud_error *error);
/* With its elements from `offset` in `fd`, which it duplicates. */
gpud_code array_create_in_file(const gpud_array_type *type, const char *label, int fd,
                               uint64_t offset, gpud_array **out, gpud_error *error);

gpud_code array_write(gpud_array *self, uint64_t offset, const void *data, uint64_t length,
                      gpud_error *error);

/* Adds a line for gpud_array_note. */
PRINTF_LIKE(3, 4)
gpud_code array_add_note(gpud_array *self, gpud_error *error, const char *format, ...);

/* A file with no name, in $TMPDIR or /var/tmp. */
gpud_code temporary_file_open(int *fd, gpud_error *error);
#define TEMPORARY_FILE_NAME "a temporary file (TMPDIR says where)"

#endif
