/* Text has one row a line, or one value a line for a vector, and a blank line between matrices.
 * JSON is nested lists. Both pass through small buffers, so memory does not grow with the array. */
#include "client/lib/arrays/print.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/lib/arrays/npy_header.h"
#include "client/lib/options.h"
#include "proto/element.h"
#include "proto/files.h"

#define BLOCK_BYTES (256 * KIB)
/* NumPy's defaults. */
#define ABRIDGE_ABOVE 1000
#define EDGE_ITEMS UINT64_C(3)

typedef struct printer {
    const gpud_array *array;
    bool json, abridge;
    const char *between_values;
    int fd;
    const char *name;
    gpud_error *error;

    char block[BLOCK_BYTES]; /* a run of the array's bytes */
    uint64_t block_start, block_length;
    char text[BLOCK_BYTES];
    size_t text_length;
} printer;

static gpud_code flush(printer *self) {
    size_t length = self->text_length;
    self->text_length = 0;
    return file_write(self->fd, self->text, length, self->name, self->error);
}

static gpud_code put(printer *self, const char *text) {
    size_t length = strlen(text);
    if (self->text_length + length > sizeof self->text) {
        TRY(flush(self));
    }
    memcpy(self->text + self->text_length, text, length);
    self->text_length += length;
    return GPUD_OK;
}

static gpud_code load_block(printer *self, uint64_t offset) {
    self->block_start = offset;
    self->block_length = min_u64(BLOCK_BYTES, array_bytes(&self->array->type) - offset);
    return gpud_array_read(self->array, offset, self->block, self->block_length, self->error);
}

static gpud_code put_element(printer *self, uint64_t index) {
    gpud_dtype dtype = self->array->type.dtype;
    uint64_t offset = index * gpud_dtype_size(dtype);
    if (offset - self->block_start >= self->block_length) {
        TRY(load_block(self, offset));
    }
    element_text value = element_format(dtype, self->block + (offset - self->block_start));
    if (self->json && dtype == GPUD_BOOL) {
        return put(self, value.text[0] == '1' ? "true" : "false");
    }
    /* JSON has no nan, inf or complex numbers, so they become strings. */
    const char *quote = self->json && strpbrk(value.text, "nj") != NULL ? "\"" : "";
    TRY(put(self, quote));
    TRY(put(self, value.text));
    return put(self, quote);
}

static const char *separator(const printer *self, uint32_t axis) {
    uint32_t rank = self->array->type.rank;
    if (self->json) {
        return self->between_values;
    }
    if (axis + 1 == rank) {
        return rank == 1 ? "\n" : self->between_values;
    }
    return axis + 2 == rank ? "\n" : "\n\n";
}

/* `index` counts among the sub-arrays that start at `axis`. */
// NOLINTNEXTLINE(misc-no-recursion): at most GPUD_MAX_RANK deep
static gpud_code put_axis(printer *self, uint32_t axis, uint64_t index) {
    const gpud_array_type *type = &self->array->type;
    if (axis == type->rank) {
        return put_element(self, index);
    }
    uint64_t length = type->shape[axis];
    TRY(put(self, self->json ? "[" : ""));
    for (uint64_t i = 0; i < length; i++) {
        TRY(put(self, i > 0 ? separator(self, axis) : ""));
        if (self->abridge && i == EDGE_ITEMS && length > 2 * EDGE_ITEMS) {
            TRY(put(self, "..."));
            i = length - EDGE_ITEMS - 1;
        } else {
            TRY(put_axis(self, axis + 1, (index * length) + i));
        }
    }
    return put(self, self->json ? "]" : "");
}

static gpud_code put_values(printer *self) {
    if (self->json || array_count(&self->array->type) > 0) {
        TRY(put_axis(self, 0, 0));
        TRY(put(self, "\n"));
    }
    return flush(self);
}

static gpud_code put_bytes(printer *self, array_format format) {
    if (format == FORMAT_NPY) {
        self->text_length = npy_header_write(&self->array->type, self->text);
        TRY(flush(self));
    }
    for (uint64_t offset = 0; offset < array_bytes(&self->array->type); offset += BLOCK_BYTES) {
        TRY(load_block(self, offset));
        TRY(file_write(self->fd, self->block, self->block_length, self->name, self->error));
    }
    return GPUD_OK;
}

gpud_code array_print(const gpud_array *array, array_format format, bool abridge, int fd,
                      const char *name, gpud_error *error) {
    TRY(format_check_holds(format, &array->type, error));
    printer *self = calloc(1, sizeof *self);
    if (self == NULL) {
        return fail_no_memory(error);
    }
    self->array = array;
    self->json = format == FORMAT_JSON;
    self->abridge = abridge && format == FORMAT_TEXT && array_count(&array->type) > ABRIDGE_ABOVE;
    self->between_values = format_separator(format);
    self->fd = fd;
    self->name = name;
    self->error = error;
    gpud_code code = self->between_values == NULL ? put_bytes(self, format) : put_values(self);
    free(self);
    return code;
}

gpud_code gpud_array_print(const gpud_array *array, int fd, const char *const *options,
                           gpud_error *error) {
    const char *name = options_get(options, "format");
    array_format format = FORMAT_TEXT;
    bool abridge = false;
    TRY(options_check(options, (const char *[]){"format", "abridge", NULL}, error));
    TRY(format_choose(name != NULL ? name : "text", "", &format, error));
    TRY(options_parse_flag("abridge", options_get(options, "abridge"), &abridge, error));
    return array_print(array, format, abridge, fd,
                       fd == STDOUT_FILENO ? "standard output" : "the output", error);
}
