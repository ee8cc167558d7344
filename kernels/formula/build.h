/* Builds a formula's steps, with NumPy's types. The first error sticks, and later calls do nothing,
 * so that a caller can build a whole expression and check once. */
#ifndef KERNELS_FORMULA_BUILD_H
#define KERNELS_FORMULA_BUILD_H

#include "kernels/formula/formula.h"
#include "kernels/formula/promotion.h"

typedef struct builder {
    formula *formula;
    gpud_error error;
} builder;

/* A value in the making: a node, or a constant that has not needed one yet. */
typedef struct term {
    gpud_dtype dtype;
    bool constant;
    bool weak; /* a Python number, which takes its size from what it meets */
    uint8_t node;
    scalar_value value;
} term;

typedef struct function function;

/* Empties `target`. */
builder builder_make(formula *target);

term term_whole(int64_t value);
term term_unsigned(uint64_t value);
term term_real(double value);
term build_input(builder *self, size_t index, gpud_dtype dtype);
term build_index(builder *self);
term build_cast(builder *self, term value, gpud_dtype dtype);

/* NULL if NumPy has no function of that name that we do. */
const function *function_find(const char *name, size_t length);
size_t function_arity(const function *which);
term build_call(builder *self, const function *which, const term *arguments);
/* As Python's operator for that function: on Python numbers alone, it gives one. `b` may be unused.
 */
term build_operator(builder *self, const char *name, term a, term b);

/* Makes `value` the formula's last node. `*inexact` is whether backends may round it differently.
 */
gpud_code build_finish(builder *self, term value, bool *inexact, gpud_error *error);

/* A whole formula that converts `count` elements. */
void formula_make_cast(formula *self, gpud_dtype from, gpud_dtype to, uint64_t count);

#endif
