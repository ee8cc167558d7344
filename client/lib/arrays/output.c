/* A raw or .npy file is written in place as the parts arrive. A result that must be cast, or
 * written in order, is gathered in a scratch array first. */
#include "client/lib/arrays/output.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/lib/arrays/cast.h"
#include "client/lib/arrays/draft.h"
#include "client/lib/arrays/npy_header.h"
#include "client/lib/arrays/print.h"
#include "client/lib/options.h"
#include "proto/files.h"

struct gpud_output {
    bool to_file, finished;
    draft file;
    array_format format;
    gpud_dtype dtype; /* to cast to, if any */
    gpud_array *target;
    gpud_array *uncast; /* takes the parts instead, if they are of another type */
};

static gpud_code create(const char *path, const char *const *options, gpud_output **out,
                        gpud_error *error) {
    array_format format = FORMAT_RAW;
    gpud_dtype dtype = GPUD_DTYPE_NONE;
    *out = NULL;
    TRY(options_check(options, (const char *[]){"format", "dtype", NULL}, error));
    TRY(options_parse_dtype(options_get(options, "dtype"), &dtype, error));
    TRY(format_choose(options_get(options, "format"), path, &format, error));
    *out = calloc(1, sizeof **out);
    if (*out == NULL) {
        return fail_no_memory(error);
    }
    (*out)->format = format;
    (*out)->dtype = dtype;
    return GPUD_OK;
}

gpud_code gpud_output_to_array(const char *const *options, gpud_output **out, gpud_error *error) {
    return create("", options, out, error);
}

gpud_code gpud_output_to_file(const char *path, const char *const *options, gpud_output **out,
                              gpud_error *error) {
    TRY(create(path, options, out, error));
    (*out)->to_file = true;
    gpud_code code = draft_open(&(*out)->file, path, error);
    if (code != GPUD_OK) {
        gpud_output_free(*out);
        *out = NULL;
    }
    return code;
}

void gpud_output_free(gpud_output *output) {
    if (output != NULL) {
        gpud_array_free(output->target);
        gpud_array_free(output->uncast);
        if (output->to_file) {
            draft_close(&output->file);
        }
        free(output);
    }
}

const gpud_array *gpud_output_array(const gpud_output *output) {
    return output->finished ? output->target : NULL;
}

const char *gpud_output_format(const gpud_output *output) {
    return format_name(output->format);
}

static bool is_direct(const gpud_output *self) {
    return self->to_file && format_separator(self->format) == NULL &&
           self->file.kind != DRAFT_STREAM;
}

static gpud_code make_target(gpud_output *self, const gpud_array_type *type, gpud_error *error) {
    const draft *file = &self->file;
    bool again = self->target != NULL;
    gpud_array_free(self->target);
    self->target = NULL;
    if (!is_direct(self)) {
        return array_create_scratch(type, "the result", &self->target, error);
    }
    char header[NPY_HEADER_ROOM];
    size_t start = self->format == FORMAT_NPY ? npy_header_write(type, header) : 0;
    if (file->kind == DRAFT_FILE) {
        if (again && ftruncate(file->fd, 0) != 0) {
            return fail_errno(error, "cannot write %s", file->path);
        }
        TRY(file_reserve(file->fd, start + array_bytes(type), file->path, error));
    }
    TRY(file_write_at(file->fd, header, start, 0, file->path, error));
    return array_create_in_file(type, file->path, file->fd, start, &self->target, error);
}

gpud_code output_begin(gpud_output *self, const gpud_array_type *type, gpud_array **target,
                       gpud_error *error) {
    if (self->finished && self->to_file) {
        return fail(error, GPUD_INVALID, "%s already has its result", self->file.path);
    }
    gpud_array_type written = *type;
    written.dtype = self->dtype != GPUD_DTYPE_NONE ? self->dtype : type->dtype;
    TRY(array_check(&written, error));
    TRY(format_check_holds(self->format, &written, error));
    self->finished = false;
    if (self->target == NULL || self->target->note_count > 0 ||
        !array_same_type(&self->target->type, &written)) {
        TRY(make_target(self, &written, error));
    }
    gpud_array_free(self->uncast);
    self->uncast = NULL;
    if (written.dtype != type->dtype) {
        TRY(array_create_scratch(type, "the result", &self->uncast, error));
    }
    *target = self->uncast != NULL ? self->uncast : self->target;
    return GPUD_OK;
}

gpud_code output_finish(gpud_output *self, gpud_error *error) {
    if (self->uncast != NULL) {
        TRY(array_cast(self->uncast, self->target, error));
    }
    if (self->to_file) {
        if (!is_direct(self)) {
            TRY(array_print(self->target, self->format, false, self->file.fd, self->file.path,
                            error));
        }
        TRY(draft_publish(&self->file, error));
    }
    self->finished = true;
    return GPUD_OK;
}
