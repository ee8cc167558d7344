/* The table of functions. Their arithmetic is in scalars.def, except for `clip` and `square`, which
 * build.c makes of others. */
#include "kernels/formula/functions.h"

#define MATHS(name) {name, 1, TYPING_INEXACT, true}

static const function functions[] = {
    {"add", 2, TYPING_COMMON},
    {"subtract", 2, TYPING_NOT_BOOL},
    {"multiply", 2, TYPING_COMMON},
    {"divide", 2, TYPING_DIVIDE},
    {"floor_divide", 2, TYPING_NUMERIC},
    {"remainder", 2, TYPING_NUMERIC},
    {"fmod", 2, TYPING_NUMERIC},
    {"power", 2, TYPING_NUMERIC, true},
    {"square", 1, TYPING_NUMERIC},
    {"negative", 1, TYPING_NOT_BOOL},
    {"positive", 1, TYPING_NOT_BOOL},
    {"equal", 2, TYPING_COMPARE},
    {"not_equal", 2, TYPING_COMPARE},
    {"less", 2, TYPING_COMPARE},
    {"less_equal", 2, TYPING_COMPARE},
    {"greater", 2, TYPING_COMPARE},
    {"greater_equal", 2, TYPING_COMPARE},
    {"isnan", 1, TYPING_TEST},
    {"isinf", 1, TYPING_TEST},
    {"isfinite", 1, TYPING_TEST},
    {"where", 3, TYPING_WHERE},
    {"minimum", 2, TYPING_COMMON},
    {"maximum", 2, TYPING_COMMON},
    {"clip", 3, TYPING_COMMON},
    {"bitwise_and", 2, TYPING_COMMON},
    {"bitwise_or", 2, TYPING_COMMON},
    {"bitwise_xor", 2, TYPING_COMMON},
    {"invert", 1, TYPING_COMMON},
    {"left_shift", 2, TYPING_NUMERIC},
    {"right_shift", 2, TYPING_NUMERIC},
    {"logical_and", 2, TYPING_LOGICAL},
    {"logical_or", 2, TYPING_LOGICAL},
    {"logical_xor", 2, TYPING_LOGICAL},
    {"logical_not", 1, TYPING_LOGICAL},
    {"abs", 1, TYPING_PART},
    {"real", 1, TYPING_PART},
    {"imag", 1, TYPING_PART},
    {"conj", 1, TYPING_NUMERIC},
    {"sign", 1, TYPING_NOT_BOOL},
    {"floor", 1, TYPING_COMMON},
    {"ceil", 1, TYPING_COMMON},
    {"trunc", 1, TYPING_COMMON},
    {"round", 1, TYPING_ROUND},
    {"rint", 1, TYPING_INEXACT},
    {"copysign", 2, TYPING_INEXACT},
    {"sqrt", 1, TYPING_INEXACT},
    {"arctan2", 2, TYPING_INEXACT, true},
    {"hypot", 2, TYPING_INEXACT, true},
    MATHS("cbrt"),
    MATHS("exp"),
    MATHS("exp2"),
    MATHS("expm1"),
    MATHS("log"),
    MATHS("log2"),
    MATHS("log10"),
    MATHS("log1p"),
    MATHS("sin"),
    MATHS("cos"),
    MATHS("tan"),
    MATHS("sinh"),
    MATHS("cosh"),
    MATHS("tanh"),
    MATHS("arcsin"),
    MATHS("arccos"),
    MATHS("arctan"),
    MATHS("arcsinh"),
    MATHS("arccosh"),
    MATHS("arctanh"),
    {"philox", 2, TYPING_COMMON}, /* ours: see philox_word */
    {"absolute", .alias_of = "abs"},
    {"conjugate", .alias_of = "conj"},
    {"mod", .alias_of = "remainder"},
    {"pow", .alias_of = "power"},
    {"asin", .alias_of = "arcsin"},
    {"acos", .alias_of = "arccos"},
    {"atan", .alias_of = "arctan"},
    {"atan2", .alias_of = "arctan2"},
    {"asinh", .alias_of = "arcsinh"},
    {"acosh", .alias_of = "arccosh"},
    {"atanh", .alias_of = "arctanh"},
};

static const function *find_row(const char *name, size_t length) {
    for (const function *row = functions; row < functions + COUNT_OF(functions); row++) {
        if (strncmp(row->name, name, length) == 0 && row->name[length] == '\0') {
            return row;
        }
    }
    return NULL;
}

const function *function_find(const char *name, size_t length) {
    const function *row = find_row(name, length);
    return row != NULL && row->alias_of != NULL ? find_row(row->alias_of, strlen(row->alias_of))
                                                : row;
}

size_t function_arity(const function *which) {
    return which->arity;
}
