/* Reads a table of numbers from CSV, TSV or text. All three are read alike, by what they hold. */
#ifndef CLIENT_LIB_ARRAYS_TEXT_READ_H
#define CLIENT_LIB_ARRAYS_TEXT_READ_H

#include "client/lib/arrays/source.h"
#include "client/lib/arrays/text/options.h"

/* One row or one column is a vector. `*out` is the caller's to free, even on failure. */
gpud_code text_read(const source *file, const text_options *options, gpud_dtype dtype,
                    gpud_array **out, gpud_error *error);

#endif
