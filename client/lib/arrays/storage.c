/* Files are read and written with pread and pwrite, never mapped: a mapped file that shrinks or
 * fills its disk would kill the caller's process. */
#include "client/lib/arrays/storage.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "proto/files.h"
#include "proto/text.h"

#define LARGEST_IN_MEMORY (16 * MIB)

gpud_code array_create(const gpud_array_type *type, const char *label, gpud_array **out,
                       gpud_error *error) {
    TRY(array_check(type, error));
    gpud_array *self = calloc(1, sizeof *self);
    if (self == NULL) {
        return fail_no_memory(error);
    }
    self->type = *type;
    self->fd = -1;
    size_t length = strlen(label);
    bool cut = length > MAX_LABEL_BYTES; /* a path's end says more than its start */
    snprintf(self->label, sizeof self->label, "%s%s", cut ? "..." : "",
             cut ? label + length - (MAX_LABEL_BYTES - 3) : label);
    *out = self;
    return GPUD_OK;
}

static gpud_code keep_if(gpud_code code, gpud_array **array) {
    if (code != GPUD_OK) {
        gpud_array_free(*array);
        *array = NULL;
    }
    return code;
}

gpud_code temporary_file_open(int *fd, gpud_error *error) {
    /* /tmp comes last because it is often memory. */
    const char *chosen = getenv("TMPDIR");
    const char *usual = access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
    const char *folder = chosen != NULL && chosen[0] != '\0' ? chosen : usual;
    char path[PATH_MAX];
    TRY(path_format(path, error, "%s/gpud-XXXXXX", folder));
    *fd = mkostemp(path, O_CLOEXEC);
    if (*fd < 0) {
        return fail_errno(error, "cannot make a temporary file in %s (TMPDIR says where)", folder);
    }
    unlink(path);
    return GPUD_OK;
}

static gpud_code make_room(gpud_array *self, gpud_error *error) {
    uint64_t bytes = array_bytes(&self->type);
    if (bytes > LARGEST_IN_MEMORY) {
        TRY(temporary_file_open(&self->fd, error));
        return file_reserve(self->fd, bytes, TEMPORARY_FILE_NAME, error);
    }
    self->owns_data = true;
    self->data = calloc(bytes + 1, 1);
    return self->data != NULL ? GPUD_OK : fail_no_memory(error);
}

gpud_code array_create_scratch(const gpud_array_type *type, const char *label, gpud_array **out,
                               gpud_error *error) {
    TRY(array_create(type, label, out, error));
    return keep_if(make_room(*out, error), out);
}

gpud_code array_create_in_file(const gpud_array_type *type, const char *label, int fd,
                               uint64_t offset, gpud_array **out, gpud_error *error) {
    TRY(array_create(type, label, out, error));
    (*out)->file_offset = offset;
    (*out)->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return keep_if((*out)->fd >= 0 ? GPUD_OK : fail_errno(error, "cannot use %s", label), out);
}

gpud_code gpud_array_wrap(const gpud_array_type *type, const void *data, gpud_array **out,
                          gpud_error *error) {
    TRY(array_create(type, "", out, error));
    (*out)->data = (char *)data;
    return GPUD_OK;
}

void gpud_array_free(gpud_array *array) {
    if (array != NULL) {
        if (array->owns_data) {
            free(array->data);
        }
        for (size_t i = 0; i < array->note_count; i++) {
            free(array->notes[i]);
        }
        file_close(&array->fd);
        free(array);
    }
}

const gpud_array_type *gpud_array_get_type(const gpud_array *array) {
    return &array->type;
}

gpud_code array_add_note(gpud_array *self, gpud_error *error, const char *format, ...) {
    assert(self->note_count < MAX_NOTES);
    char raw[2 * sizeof error->message];
    char safe[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    char *note = strdup(text_escape(safe, sizeof safe, raw, strlen(raw)));
    if (note == NULL) {
        return fail_no_memory(error);
    }
    self->notes[self->note_count++] = note;
    return GPUD_OK;
}

const char *gpud_array_note(const gpud_array *array, size_t index) {
    return index < array->note_count ? array->notes[index] : NULL;
}

static gpud_code check_range(const gpud_array *self, uint64_t offset, uint64_t length,
                             gpud_error *error) {
    uint64_t bytes = array_bytes(&self->type);
    if (offset > bytes || length > bytes - offset) {
        return fail(error, GPUD_INVALID, "a range of bytes lies outside %s",
                    array_describe(&self->type).text);
    }
    return GPUD_OK;
}

static bool has_changed(const gpud_array *self) {
    struct stat now;
    return fstat(self->fd, &now) != 0 || now.st_size != self->opened.st_size ||
           now.st_mtim.tv_sec != self->opened.st_mtim.tv_sec ||
           now.st_mtim.tv_nsec != self->opened.st_mtim.tv_nsec;
}

static gpud_code read_bytes(const gpud_array *array, uint64_t offset, void *data, uint64_t length,
                            gpud_error *error) {
    if (array->fd < 0) {
        if (length > 0) {
            memcpy(data, array->data + offset, length);
        }
        return GPUD_OK;
    }
    TRY(file_read_at(array->fd, data, length, array->file_offset + offset, array->label, error));
    if (array->watched && has_changed(array)) {
        return fail(error, GPUD_IO,
                    "%s changed while it was being read; try again once it is whole", array->label);
    }
    return GPUD_OK;
}

gpud_code gpud_array_read(const gpud_array *array, uint64_t offset, void *data, uint64_t length,
                          gpud_error *error) {
    TRY(check_range(array, offset, length, error));
    TRY(read_bytes(array, offset, data, length, error));
    if (array->type.dtype == GPUD_BOOL) { /* any byte but 0 is true, and kernels count on 1 */
        unsigned char *bytes = data;
        for (uint64_t i = 0; i < length; i++) {
            bytes[i] = bytes[i] != 0;
        }
    }
    return GPUD_OK;
}

gpud_code array_write(gpud_array *self, uint64_t offset, const void *data, uint64_t length,
                      gpud_error *error) {
    TRY(check_range(self, offset, length, error));
    if (self->fd >= 0) {
        return file_write_at(self->fd, data, length, self->file_offset + offset, self->label,
                             error);
    }
    if (length > 0) {
        memcpy(self->data + offset, data, length);
    }
    return GPUD_OK;
}
