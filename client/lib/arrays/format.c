/* The table of formats. */
#include "client/lib/arrays/format.h"

#include <string.h>
#include <strings.h>

static const struct {
    const char *name, *extension, *separator;
    uint32_t most_rank;
} formats[] = {
    [FORMAT_RAW] = {"raw", NULL, NULL, GPUD_MAX_RANK},
    [FORMAT_NPY] = {"npy", "npy", NULL, GPUD_MAX_RANK},
    [FORMAT_CSV] = {"csv", "csv", ",", 2},
    [FORMAT_TSV] = {"tsv", "tsv", "\t", 2},
    [FORMAT_TEXT] = {"text", "txt", " ", GPUD_MAX_RANK},
    [FORMAT_JSON] = {"json", NULL, ", ", GPUD_MAX_RANK},
};

static bool same(const char *a, const char *b) {
    return a != NULL && b != NULL && strcasecmp(a, b) == 0;
}

gpud_code format_choose(const char *name, const char *path, array_format *format,
                        gpud_error *error) {
    const char *dot = strrchr(path, '.');
    const char *extension = name == NULL && dot != NULL ? dot + 1 : name;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (same(name, formats[i].name) || same(extension, formats[i].extension)) {
            *format = (array_format)i;
            return GPUD_OK;
        }
    }
    *format = FORMAT_RAW;
    return name == NULL ? GPUD_OK
                        : fail(error, GPUD_INVALID,
                               "'%s' is not a format; use raw, npy, csv, tsv, text or json", name);
}

const char *format_name(array_format format) {
    return formats[format].name;
}

const char *format_separator(array_format format) {
    return formats[format].separator;
}

gpud_code format_check_holds(array_format format, const gpud_array_type *type, gpud_error *error) {
    if (type->rank > formats[format].most_rank) {
        return fail(error, GPUD_INVALID,
                    "%s has only rows and columns, and cannot hold %s; write a .npy or .txt file",
                    formats[format].name, array_describe(type).text);
    }
    return GPUD_OK;
}
