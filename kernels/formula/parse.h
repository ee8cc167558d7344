/* Reads an expression, in Python's syntax with NumPy's names, into a formula. */
#ifndef KERNELS_FORMULA_PARSE_H
#define KERNELS_FORMULA_PARSE_H

#include "kernels/formula/build.h"

#define MAX_EXPRESSION_BYTES 4096
#define MAX_EXPRESSION_DEPTH 64

typedef struct variable {
    const char *name;
    gpud_dtype dtype;
} variable;

typedef struct expression {
    term value;
    reduction reduction; /* the one around it all, if any */
    bool has_axis;
    int64_t axis;
    gpud_dtype as; /* the reduction's type, if not the usual one */
} expression;

/* Variable N is input N. An error gives the column at fault. */
gpud_code expression_parse(builder *steps, const char *text, const variable *variables,
                           size_t count, expression *out, gpud_error *error);

/* A single number, perhaps signed or complex, such as an option's value. */
gpud_code expression_parse_number(const char *text, term *out, gpud_error *error);

#endif
