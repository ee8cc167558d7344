/* One element of an array as text. */
#ifndef PROTO_ELEMENT_H
#define PROTO_ELEMENT_H

#include "proto/gpud_types.h"

typedef struct element_text {
    char text[64];
} element_text;

/* The fewest digits that read back as the same value, in any locale: 3, 0.1, 1e+20, nan, -inf.
 * `element` need not be aligned. */
element_text element_format(gpud_dtype dtype, const void *element);

#endif
