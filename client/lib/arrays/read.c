/* Opens a file as one array, or as two. What a file says of itself counts for more than its name,
 * and than the options, which a caller may have given for several files at once. */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "client/lib/arrays/format.h"
#include "client/lib/arrays/npy.h"
#include "client/lib/arrays/sniff.h"
#include "client/lib/arrays/text/read.h"
#include "client/lib/options.h"

/* What the options ask for. */
typedef struct wishes {
    array_format format;
    bool format_given, dtype_given, shape_given;
    gpud_array_type type;
    text_options text;
} wishes;

static gpud_code read_wishes(const char *path, const char *const *options, wishes *out,
                             gpud_error *error) {
    const char *format = options_get(options, "format");
    const char *dtype = options_get(options, "dtype");
    const char *shape = options_get(options, "shape");
    *out = (wishes){
        .format_given = format != NULL, .dtype_given = dtype != NULL, .shape_given = shape != NULL};
    TRY(options_check(options, (const char *[]){"format", "dtype", "shape", TEXT_OPTIONS, NULL},
                      error));
    TRY(format_choose(format, path, &out->format, error));
    if (out->format == FORMAT_JSON) {
        return fail(error, GPUD_INVALID,
                    "%s cannot be read as json; use raw, npy, csv, tsv or text", path);
    }
    out->type.dtype = out->format == FORMAT_RAW ? GPUD_FLOAT32 : GPUD_FLOAT64;
    TRY(options_parse_dtype(dtype, &out->type.dtype, error));
    if (shape != NULL) {
        TRY(array_parse_shape(shape, &out->type, error));
    }
    TRY(array_check(&out->type, error));
    return text_options_read(options, &out->text, error);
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
    TRY(fit_raw(file, shaped, parts, type, error));
    for (size_t i = 0; i < parts; i++) {
        static const char *const halves[] = {" (first half)", " (second half)"};
        char label[PATH_MAX];
        snprintf(label, sizeof label, "%s%s", file->name, parts > 1 ? halves[i] : "");
        TRY(source_view(file, type, label, i * array_bytes(type), &out[i], error));
    }
    return GPUD_OK;
}

static gpud_code check_content(const source *file, const wishes *wanted, const sniffed *found,
                               gpud_error *error) {
    bool raw = wanted->format == FORMAT_RAW;
    if (raw && wanted->format_given) {
        return GPUD_OK;
    }
    if (found->foreign != NULL) {
        return fail(error, GPUD_INVALID,
                    "%s is %s; %s, or give --in-format raw for its bytes as they are", file->name,
                    found->foreign, found->remedy);
    }
    /* Small whole numbers, a byte each, can look just like text. */
    if (raw && found->text && gpud_dtype_size(wanted->type.dtype) > 1) {
        return fail(error, GPUD_INVALID,
                    "%s holds text, not raw %s values; give --in-format csv to read its numbers, "
                    "or --in-format raw for its bytes as they are",
                    file->name, gpud_dtype_name(wanted->type.dtype));
    }
    if (wanted->format == FORMAT_NPY) {
        return fail(error, GPUD_INVALID,
                    "%s does not start as a .npy file does; write it with numpy.save, or give "
                    "--in-format %s",
                    file->name, found->text ? "csv" : "raw");
    }
    return GPUD_OK;
}

/* Text has no way to say that it is a single row, a single column or a stack of matrices. */
static bool can_reshape(const gpud_array_type *text, const gpud_array_type *wanted) {
    return array_count(text) == array_count(wanted) &&
           (text->rank == 1 ||
            (wanted->rank > 1 && wanted->shape[wanted->rank - 1] == text->shape[1]));
}

static gpud_code read_described(const source *file, const wishes *wanted, bool npy,
                                gpud_array **out, gpud_error *error) {
    TRY(npy ? npy_read(file, out, error)
            : text_read(file, &wanted->text, wanted->type.dtype, out, error));
    gpud_array_type *type = &(*out)->type;
    if (!npy && wanted->shape_given && can_reshape(type, &wanted->type)) {
        *type = wanted->type;
    }
    const char *unmet = NULL;
    if (wanted->dtype_given && type->dtype != wanted->type.dtype) {
        unmet = "--dtype";
    } else if (wanted->shape_given && !array_same_shape(type, &wanted->type)) {
        unmet = "--shape";
    } else if (wanted->format_given && wanted->format == FORMAT_RAW) {
        unmet = "--in-format";
    }
    return unmet == NULL
               ? GPUD_OK
               : array_add_note(*out, error, "%s is %s of %s, which %s does not change", file->name,
                                npy ? "a .npy file" : "a table", array_describe(type).text, unmet);
}

static gpud_code read_parts(const source *file, wishes *wanted, size_t parts, gpud_array **out,
                            gpud_error *error) {
    sniffed found;
    TRY(sniff(file, &found, error));
    if (!found.npy) {
        TRY(check_content(file, wanted, &found, error));
    }
    if (found.npy || wanted->format != FORMAT_RAW) {
        return parts == 1 ? read_described(file, wanted, found.npy, out, error)
                          : fail(error, GPUD_INVALID,
                                 "%s is a %s file, which holds one operand, and only a raw file "
                                 "is halved; give two files",
                                 file->name, found.npy ? ".npy" : "text");
    }
    TRY(read_raw(file, wanted->shape_given, &wanted->type, parts, out, error));
    if (found.text && !wanted->format_given) {
        return array_add_note(out[0], error,
                              "%s looks like text, but is read as raw bytes; --in-format csv "
                              "reads its numbers",
                              file->name);
    }
    return GPUD_OK;
}

static gpud_code open_parts(const char *path, const char *const *options, size_t parts,
                            gpud_array **out, gpud_error *error) {
    wishes wanted;
    memset((void *)out, 0, parts * sizeof(gpud_array *));
    TRY(read_wishes(path, options, &wanted, error));
    source file;
    gpud_code code = source_open(&file, path, error);
    if (code == GPUD_OK) {
        code = read_parts(&file, &wanted, parts, out, error);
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
