/* A cell's text as a number, in any locale. */
#ifndef CLIENT_LIB_ARRAYS_TEXT_NUMBER_H
#define CLIENT_LIB_ARRAYS_TEXT_NUMBER_H

#include "client/lib/arrays/text/scanner.h"

/* A number in C's spelling. */
typedef struct number {
    char real[MAX_CELL_BYTES + 2],
        imaginary[MAX_CELL_BYTES + 2]; /* the second is "" if it has none */
} number;

typedef struct number_style {
    char decimal;
    bool grouped; /* thousands may be set apart, by the other mark, a space or an apostrophe */
} number_style;

/* Empty, or a word for that, such as NA. */
bool number_is_missing(const char *text);
/* Reads reals, nan, inf, true, false, and complex numbers such as (1+2j) and 1+2i. */
bool number_parse(const char *text, number_style style, number *out);
/* In any style. */
bool number_is_plausible(const char *text);
/* Returns NULL, or else why the type cannot hold it, as in "is out of range". */
const char *number_store(const number *self, gpud_dtype dtype, void *element);

#endif
