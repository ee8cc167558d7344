/* The formats in which arrays are read and written. */
#ifndef CLIENT_LIB_ARRAYS_FORMAT_H
#define CLIENT_LIB_ARRAYS_FORMAT_H

#include "proto/error.h"

typedef enum array_format {
    FORMAT_RAW,
    FORMAT_TEXT,
    FORMAT_JSON,
} array_format;

/* By `name` unless that is NULL, and then by the extension of `path`. */
gpud_code format_choose(const char *name, const char *path, array_format *format,
                        gpud_error *error);

#endif
