/* One element of an array, as a number or as text. */
#ifndef PROTO_ELEMENT_H
#define PROTO_ELEMENT_H

#include "proto/gpud_types.h"

/* An element of any type, with nothing lost. */
typedef struct element_value {
    char kind;              /* as from dtype_kind */
    uint64_t bits;          /* of b, u and i, which is sign-extended */
    double real, imaginary; /* of f and c */
} element_value;

/* Here and below, `element` need not be aligned. */
element_value element_load(gpud_dtype dtype, const void *element);

/* The same as half_from_double, but without libm, which gpuctl would have to load at every start.
 */

typedef struct element_text {
    char text[64];
} element_text;

/* The fewest digits that read back as the same value, in any locale and by numpy.loadtxt: 3, 0.1,
 * 1e+20, nan, -inf, 1.5-2j. A bool is 0 or 1. */
element_text element_format(gpud_dtype dtype, const void *element);

#endif
