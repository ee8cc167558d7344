/* The formats in which arrays are read and written. */
#ifndef CLIENT_LIB_ARRAYS_FORMAT_H
#define CLIENT_LIB_ARRAYS_FORMAT_H

#include "proto/array.h"

typedef enum array_format {
    FORMAT_RAW,
    FORMAT_NPY,
    FORMAT_CSV,
    FORMAT_TSV,
    FORMAT_TEXT,
    FORMAT_JSON,
} array_format;

/* By `name` unless that is NULL, and then by the extension of `path`. */
gpud_code format_choose(const char *name, const char *path, array_format *format,
                        gpud_error *error);
const char *format_name(array_format format);
/* What stands between the values of a row, or NULL if the format is binary. */
const char *format_separator(array_format format);
/* Fails if such an array cannot be written in it. */
gpud_code format_check_holds(array_format format, const gpud_array_type *type, gpud_error *error);

#endif
