/* Opens a file as one array, or as two. */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "client/lib/arrays/format.h"
#include "client/lib/arrays/source.h"
#include "client/lib/options.h"
#include "proto/files.h"

static gpud_code read_type(const char *const *options, gpud_array_type *type, gpud_error *error) {
    const char *dtype = options_get(options, "dtype");
    const char *shape = options_get(options, "shape");
    *type = (gpud_array_type){.dtype = dtype != NULL ? gpud_dtype_parse(dtype) : GPUD_FLOAT32};
    if (type->dtype == GPUD_DTYPE_NONE) {
        return fail(error, GPUD_INVALID,
                    "'%s' is not an element type; use NumPy's names, such as float32 or int64",
                    dtype);
    }
    if (shape != NULL) {
        TRY(array_parse_shape(shape, type, error));
    }
    return array_check(type, error);
}

static gpud_code check_is_raw(const source *file, gpud_error *error) {
    static const char npy_magic[] = "\x93NUMPY";
    char head[sizeof npy_magic] = "";
    TRY(file_read_at(file->fd, head, min_u64(sizeof head - 1, file->bytes), file->start, file->name,
                     error));
    if (strcmp(head, npy_magic) == 0) {
        return fail(error, GPUD_INVALID,
                    "%s is a .npy file, which is not supported; use a raw file, as NumPy's tofile "
                    "writes",
                    file->name);
    }
    return GPUD_OK;
}

/* Works out the length of each of `parts` vectors, or checks the shape that was given. */
static gpud_code fit_raw(const source *file, bool shaped, uint64_t parts, gpud_array_type *type,
                         gpud_error *error) {
    const char *dtype = gpud_dtype_name(type->dtype);
    uint64_t size = gpud_dtype_size(type->dtype);
    if (shaped) {
        uint64_t expected = parts * array_bytes(type);
        return file->bytes == expected
                   ? GPUD_OK
                   : fail(error, GPUD_INVALID,
                          "%s has %" PRIu64 " bytes, but %s%s %s %" PRIu64
                          "; check --shape and --dtype",
                          file->name, file->bytes, parts > 1 ? "two of " : "",
                          array_describe(type).text, parts > 1 ? "take" : "takes", expected);
    }
    if (file->bytes % size != 0) {
        return fail(error, GPUD_INVALID,
                    "%s has %" PRIu64 " bytes, which is no whole number of %" PRIu64
                    "-byte %s elements; check --dtype",
                    file->name, file->bytes, size, dtype);
    }
    if (file->bytes / size % parts != 0) {
        return fail(error, GPUD_INVALID,
                    "%s has %" PRIu64 " %s elements, which cannot be halved into two operands; "
                    "check --dtype, or give two files",
                    file->name, file->bytes / size, dtype);
    }
    type->rank = 1;
    type->shape[0] = file->bytes / size / parts;
    return GPUD_OK;
}

static gpud_code read_raw(const source *file, bool shaped, gpud_array_type *type, size_t parts,
                          gpud_array **out, gpud_error *error) {
    TRY(check_is_raw(file, error));
    TRY(fit_raw(file, shaped, parts, type, error));
    for (size_t i = 0; i < parts; i++) {
        static const char *const halves[] = {" (first half)", " (second half)"};
        char label[PATH_MAX];
        snprintf(label, sizeof label, "%s%s", file->name, parts > 1 ? halves[i] : "");
        TRY(source_view(file, type, label, i * array_bytes(type), &out[i], error));
    }
    return GPUD_OK;
}

static gpud_code open_parts(const char *path, const char *const *options, size_t parts,
                            gpud_array **out, gpud_error *error) {
    gpud_array_type type;
    array_format format = FORMAT_RAW;
    memset((void *)out, 0, parts * sizeof(gpud_array *));
    TRY(options_check(options, (const char *[]){"format", "dtype", "shape", NULL}, error));
    TRY(read_type(options, &type, error));
    TRY(format_choose(options_get(options, "format"), path, &format, error));
    if (format != FORMAT_RAW) {
        return fail(error, GPUD_INVALID, "%s: only raw files can be read", path);
    }
    source file;
    gpud_code code = source_open(&file, path, error);
    if (code == GPUD_OK) {
        code = read_raw(&file, options_get(options, "shape") != NULL, &type, parts, out, error);
    }
    source_close(&file);
    for (size_t i = 0; code != GPUD_OK && i < parts; i++) {
        gpud_array_free(out[i]);
        out[i] = NULL;
    }
    return code;
}

gpud_code gpud_array_open(const char *path, const char *const *options, gpud_array **out,
                          gpud_error *error) {
    return open_parts(path, options, 1, out, error);
}

gpud_code gpud_array_open_halves(const char *path, const char *const *options, gpud_array *out[2],
                                 gpud_error *error) {
    return open_parts(path, options, 2, out, error);
}
