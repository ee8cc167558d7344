/* Reductions on single values. Like scalar.h, it is compiled for both backends. On the GPU the kind
 * of reduction is a constant, so all that does not apply is optimised away. */
#ifndef KERNELS_FORMULA_REDUCE_H
#define KERNELS_FORMULA_REDUCE_H

#include "kernels/formula/scalar.h"

typedef enum reduction {
    REDUCE_NONE,
    REDUCE_SUM,
    REDUCE_MEAN,
    REDUCE_MIN,
    REDUCE_MAX,
    REDUCE_ARGMIN,
    REDUCE_ARGMAX,
    REDUCE_RANGE,     /* the least and the greatest, as one complex128 */
    REDUCE_HISTOGRAM, /* has counts in place of accumulators */
} reduction;

typedef enum value_class {
    CLASS_S,
    CLASS_U,
    CLASS_F,
    CLASS_D,
    CLASS_C,
} value_class;

/* A partial result, in any order of merging. Reals are summed as doubles. */
typedef struct accumulator {
    value_S whole;
    double re, im;
    value_S index;
} accumulator;

SHARED bool seeks_least(reduction kind) {
    return kind == REDUCE_MIN || kind == REDUCE_ARGMIN;
}

SHARED accumulator accumulator_empty(reduction kind, value_class of) {
    accumulator none = {0, 0, 0, (value_S)(SIGN_BIT - 1)};
    if (kind == REDUCE_RANGE) {
        none.re = INFINITY;
        none.im = -INFINITY;
    } else if (kind != REDUCE_SUM && kind != REDUCE_MEAN) {
        value_U greatest = of == CLASS_U ? ~0ULL : SIGN_BIT - 1;
        none.whole = (value_S)(seeks_least(kind) ? greatest : ~greatest);
        none.re = none.im = seeks_least(kind) ? INFINITY : -INFINITY;
    }
    return none;
}

SHARED accumulator accumulator_of(reduction kind, value_class of, scalar_value x, value_S index) {
    accumulator one = {0, 0, 0, kind == REDUCE_ARGMIN || kind == REDUCE_ARGMAX ? index : 0};
    if (of <= CLASS_U) {
        one.whole = x.S;
    } else if (of == CLASS_C) {
        one.re = x.C.re;
        one.im = x.C.im;
        one.index = index; /* of several NaNs, the first is kept */
    } else {
        one.re = of == CLASS_F ? x.F : x.D;
        one.im = kind == REDUCE_RANGE ? one.re : 0;
    }
    return one;
}

/* Whether a comes strictly before b in the search. A NaN comes before any number. */
SHARED bool accumulator_beats(bool least, value_class of, accumulator a, accumulator b) {
    if (of <= CLASS_U) {
        value_U flip = (of == CLASS_S ? SIGN_BIT : 0) ^ (least ? 0 : ~0ULL);
        return ((value_U)a.whole ^ flip) < ((value_U)b.whole ^ flip);
    }
    if (of != CLASS_C) {
        return b.re == b.re && !(least ? a.re >= b.re : a.re <= b.re);
    }
    value_C x = pair(a.re, a.im);
    value_C y = pair(b.re, b.im);
    return !complex_is_nan(y) && !complex_less(least ? y : x, least ? x : y, true);
}

SHARED accumulator accumulator_merge(reduction kind, value_class of, accumulator a, accumulator b) {
    if (kind == REDUCE_SUM || kind == REDUCE_MEAN) {
        accumulator sum = {of <= CLASS_U ? add_S(a.whole, b.whole, 0) : 0,
                           of > CLASS_U ? a.re + b.re : 0, of == CLASS_C ? a.im + b.im : 0, 0};
        return sum;
    }
    if (kind == REDUCE_RANGE) {
        accumulator both = {0, minimum_D(a.re, b.re, 0), maximum_D(a.im, b.im, 0), 0};
        return both;
    }
    bool least = seeks_least(kind);
    bool ties_matter = kind == REDUCE_ARGMIN || kind == REDUCE_ARGMAX || of == CLASS_C;
    bool second = ties_matter && b.index < a.index ? !accumulator_beats(least, of, a, b)
                                                   : accumulator_beats(least, of, b, a);
    return second ? b : a;
}

/* The result, in the class `as`, of `count` values. */
SHARED scalar_value accumulator_result(reduction kind, value_class as, accumulator total,
                                       value_U count) {
    scalar_value result = {{total.re, total.im}};
    if (kind == REDUCE_MEAN) {
        result.C = pair(total.re / (double)count, total.im / (double)count);
    }
    if (as <= CLASS_U) {
        result.S = kind == REDUCE_ARGMIN || kind == REDUCE_ARGMAX ? total.index : total.whole;
    } else if (as == CLASS_F) {
        result.F = (float)result.C.re;
    }
    return result;
}

/* Equal bins, with the very edges that numpy.histogram computes, roundings and all. */
typedef struct bin_layout {
    double first, last, step;
    unsigned count;
    unsigned char arithmetic_bytes; /* the size of the floats that edges are computed in, */
    unsigned char edge_bytes;       /* and of those that they are kept in */
} bin_layout;

SHARED double round_to_size(double x, unsigned bytes) {
    if (bytes == 2) {
        return half_to_float(half_from_double(x));
    }
    return bytes == 4 ? (float)x : x;
}

SHARED double bin_edge(bin_layout bins, unsigned index) {
    unsigned size = bins.arithmetic_bytes;
    double offset = round_to_size(round_to_size(index, size) * bins.step, size);
    return round_to_size(index == bins.count ? bins.last : round_to_size(offset + bins.first, size),
                         bins.edge_bytes);
}

/* Moves `bin`, a guess, to the bin of `x`, which is within the outer edges. */
#define SETTLE_BIN(bin, x, count, edge)                                                            \
    do {                                                                                           \
        while ((x) < edge(bin)) {                                                                  \
            (bin)--;                                                                               \
        }                                                                                          \
        while ((bin) + 1 < (count) && (x) >= edge((bin) + 1)) {                                    \
            (bin)++;                                                                               \
        }                                                                                          \
    } while (0)

#endif
