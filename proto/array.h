/* Element types and shapes. Counts and sizes are meaningful once array_check has passed. */
#ifndef PROTO_ARRAY_H
#define PROTO_ARRAY_H

#include <stdbool.h>

#include "proto/error.h"

#define DTYPE_LAST GPUD_COMPLEX128

/* NumPy's letter for the family: b, i, u, f or c. */
char dtype_kind(gpud_dtype dtype);

gpud_code array_check(const gpud_array_type *type, gpud_error *error);
uint64_t array_count(const gpud_array_type *type);
uint64_t array_bytes(const gpud_array_type *type);
bool array_same_shape(const gpud_array_type *a, const gpud_array_type *b);
bool array_same_type(const gpud_array_type *a, const gpud_array_type *b);

/* Reads "1024", "3,4", "3x4", "(3, 4)" or "()" into the rank and shape. */
gpud_code array_parse_shape(const char *text, gpud_array_type *type, gpud_error *error);

typedef struct array_text {
    char text[160];
} array_text;

/* "float32[3,4]" */
array_text array_describe(const gpud_array_type *type);
/* The place of the element that is `flat` from the start: "[1,2]" */
array_text array_describe_index(const gpud_array_type *type, uint64_t flat);

#endif
