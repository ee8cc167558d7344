/* The functions that an expression may call, and how each chooses its types. For build.c. */
#ifndef KERNELS_FORMULA_FUNCTIONS_H
#define KERNELS_FORMULA_FUNCTIONS_H

#include "kernels/formula/build.h"

typedef enum typing {
    TYPING_COMMON,   /* the arguments' common type */
    TYPING_NUMERIC,  /* the same, with bool as int8 */
    TYPING_NOT_BOOL, /* the same, and bool is refused */
    TYPING_ROUND,    /* the same, with bool as float16 */
    TYPING_DIVIDE,   /* the same, with integers as float64 */
    TYPING_INEXACT,  /* the smallest float that holds them */
    TYPING_COMPARE,  /* the common type, exact among integers, giving bool */
    TYPING_TEST,     /* the argument's type, giving bool */
    TYPING_LOGICAL,  /* bool */
    TYPING_PART,     /* complex gives real */
    TYPING_WHERE,
} typing;

struct function {
    const char *name;
    size_t arity;
    typing typing;
    bool approximate;     /* on reals, a maths library need not round it correctly */
    const char *alias_of; /* or NULL */
};

#endif
