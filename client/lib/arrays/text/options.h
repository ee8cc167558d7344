/* What a caller can say about a text file, where the file itself leaves a doubt. */
#ifndef CLIENT_LIB_ARRAYS_TEXT_OPTIONS_H
#define CLIENT_LIB_ARRAYS_TEXT_OPTIONS_H

#include <stdbool.h>

#include "proto/error.h"

#define TEXT_OPTIONS "delimiter", "decimal", "skip-rows", "index-column", "missing"

typedef struct text_options {
    char delimiter, decimal; /* 0 to find out; a delimiter of ' ' is any run of blanks */
    bool skip_given, index_given, index;
    uint64_t skip;
    const char *missing; /* or NULL */
} text_options;

gpud_code text_options_read(const char *const *options, text_options *out, gpud_error *error);

#endif
