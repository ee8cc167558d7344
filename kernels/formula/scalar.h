/* Arithmetic on single values, as NumPy defines it. This file is compiled as C for the CPU and by
 * NVRTC for the GPU, so that the two cannot drift apart. It includes nothing of CUDA's.
 *
 * The 14 element types are computed in five classes, and narrowed after every step:
 *     S  int64: bool and the signed integers      F  float: float16 and float32
 *     U  uint64: the unsigned integers            D  double      C  a pair of doubles */
#ifndef KERNELS_FORMULA_SCALAR_H
#define KERNELS_FORMULA_SCALAR_H

typedef long long value_S;
typedef unsigned long long value_U;
typedef float value_F;
typedef double value_D;

#ifdef __CUDACC_RTC__
#define SHARED static __device__ inline
#define PAIR_ALIGNED(bytes) __align__(bytes)
#define MATH1(function, a) function(a)
#define MATH2(function, a, b) function(a, b)
#define INFINITY __longlong_as_double(0x7ff0000000000000LL)
#define NAN __longlong_as_double(0x7ff8000000000000LL)

SHARED float half_to_float(unsigned short half) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(half));
    return value;
}

SHARED unsigned short half_from_double(double value) {
    unsigned short half;
    asm("cvt.rn.f16.f64 %0, %1;" : "=h"(half) : "d"(value));
    return half;
}

SHARED unsigned short half_from_double(float value) {
    unsigned short half;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(value));
    return half;
}

SHARED value_U multiply_high(value_U a, value_U b) {
    return __umul64hi(a, b);
}
#else
#include <stdbool.h>

#include "proto/half.h"
#define SHARED static inline
#define PAIR_ALIGNED(bytes)
#define MATH1(function, a) _Generic((a), float: function##f, default: (function))(a)
#define MATH2(function, a, b) _Generic((a), float: function##f, default: (function))(a, b)

SHARED value_U multiply_high(value_U a, value_U b) {
    return (value_U)((__uint128_t)a * b >> 64);
}
#endif

typedef struct PAIR_ALIGNED(16) value_C {
    double re, im;
} value_C;

typedef struct PAIR_ALIGNED(8) float_pair {
    float re, im;
} float_pair;

typedef union scalar_value {
    value_C C;
    value_S S;
    value_U U;
    value_F F;
    value_D D;
} scalar_value;

#define SIGN_BIT (1ULL << 63)

SHARED value_C pair(double re, double im) {
    value_C z = {re, im};
    return z;
}

SHARED float_pair round_pair(value_C z) {
    float_pair rounded = {(float)z.re, (float)z.im};
    return rounded;
}

/* X(name, GPUD_ suffix, stored as, class, stored x to class, class x to stored) */
#define EACH_DTYPE(X)                                                                              \
    X(bool, BOOL, unsigned char, S, x != 0, x != 0)                                                \
    X(int8, INT8, signed char, S, (value_S)x, (signed char)x)                                      \
    X(int16, INT16, short, S, x, (short)x)                                                         \
    X(int32, INT32, int, S, x, (int)x)                                                             \
    X(int64, INT64, value_S, S, x, x)                                                              \
    X(uint8, UINT8, unsigned char, U, x, (unsigned char)x)                                         \
    X(uint16, UINT16, unsigned short, U, x, (unsigned short)x)                                     \
    X(uint32, UINT32, unsigned, U, x, (unsigned)x)                                                 \
    X(uint64, UINT64, value_U, U, x, x)                                                            \
    X(float16, FLOAT16, unsigned short, F, half_to_float(x), half_from_double(x))                  \
    X(float32, FLOAT32, float, F, x, x)                                                            \
    X(float64, FLOAT64, double, D, x, x)                                                           \
    X(complex64, COMPLEX64, float_pair, C, pair(x.re, x.im), round_pair(x))                        \
    X(complex128, COMPLEX128, value_C, C, x, x)

#define DEFINE_DTYPE(name, suffix, stored, class, widened, narrowed)                               \
    typedef stored stored_##name;                                                                  \
    SHARED value_##class widen_##name(stored_##name x) {                                           \
        return widened;                                                                            \
    }                                                                                              \
    SHARED stored_##name narrow_##name(value_##class x) {                                          \
        return narrowed;                                                                           \
    }
EACH_DTYPE(DEFINE_DTYPE)

/* Integers. Dividing by zero gives 0, and everything wraps. */

SHARED value_S signed_floor_divide(value_S a, value_S b) {
    if (b == 0 || b == -1) {
        return b == 0 ? 0 : (value_S)(0 - (value_U)a);
    }
    return (a / b) - (a % b != 0 && (a < 0) != (b < 0));
}

SHARED value_S signed_remainder(value_S a, value_S b) {
    value_S rest = b == 0 || b == -1 ? 0 : a % b;
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

SHARED value_U whole_power(value_U base, value_U exponent) {
    value_U result = 1;
    for (; exponent != 0; exponent >>= 1, base *= base) {
        result *= exponent & 1 ? base : 1;
    }
    return result;
}

/* NumPy refuses a negative exponent. A kernel cannot, so it truncates the true value. */
SHARED value_S signed_power(value_S a, value_S b) {
    return b < 0 && a != 1 && a != -1 ? 0 : (value_S)whole_power((value_U)a, (value_U)b);
}

/* What does not fit in 64 bits becomes the sign bit alone. */
SHARED value_U real_to_whole(double a) {
    if (a >= 0) {
        return a < 18446744073709551616.0 ? (value_U)a : SIGN_BIT;
    }
    return a > -9223372036854775808.0 ? (value_U)(value_S)a : SIGN_BIT;
}

/* Word `index` of the Philox 4x64-10 stream with that key, as numpy.random.Philox counts them. */
SHARED value_U philox_word(value_U index, value_U key) {
    value_U x[4] = {(index / 4) + 1, 0, 0, 0};
    value_U high_key = 0;
    for (int round = 0; round < 10; round++) {
        value_U first = multiply_high(0xCA5A826395121157ULL, x[2]) ^ x[1] ^ key;
        value_U third = multiply_high(0xD2E7470EE14C6C93ULL, x[0]) ^ x[3] ^ high_key;
        x[1] = 0xCA5A826395121157ULL * x[2];
        x[3] = 0xD2E7470EE14C6C93ULL * x[0];
        x[0] = first;
        x[2] = third;
        key += 0x9E3779B97F4A7C15ULL;
        high_key += 0xBB67AE8584CAA73BULL;
    }
    value_U even = index & 2 ? x[2] : x[0];
    value_U odd = index & 2 ? x[3] : x[1];
    return index & 1 ? odd : even;
}

/* Reals: Python's // and %, in which the remainder takes the divisor's sign. */

#define DEFINE_DIVISION(class)                                                                     \
    SHARED value_##class real_remainder_##class(value_##class a, value_##class b) {                \
        value_##class rest = MATH2(fmod, a, b);                                                    \
        if (rest == 0) {                                                                           \
            return MATH2(copysign, rest, b);                                                       \
        }                                                                                          \
        return (b < 0) != (rest < 0) ? rest + b : rest;                                            \
    }                                                                                              \
    SHARED value_##class real_floor_divide_##class(value_##class a, value_##class b) {             \
        if (b == 0) {                                                                              \
            return a / b;                                                                          \
        }                                                                                          \
        value_##class rest = MATH2(fmod, a, b);                                                    \
        value_##class whole =                                                                      \
            ((a - rest) / b) - (value_##class)(rest != 0 && (b < 0) != (rest < 0));                \
        value_##class below = MATH1(floor, whole);                                                 \
        return whole == 0 ? MATH2(copysign, whole, a / b)                                          \
                          : below + (value_##class)(2 * (whole - below) > 1);                      \
    }
DEFINE_DIVISION(F)
DEFINE_DIVISION(D)

/* CUDA's own can round past the largest double. */
SHARED double real_hypot(double a, double b) {
    double larger = fabs(a) > fabs(b) ? fabs(a) : fabs(b);
    double smaller = fabs(a) > fabs(b) ? fabs(b) : fabs(a);
    return smaller <= larger * 7.450580596923828e-9 /* 2^-27 */ ? larger : hypot(a, b);
}

#include "kernels/formula/complex.h"

#define SCALAR(name, takes, gives, body)                                                           \
    SHARED value_##gives name##_##takes(value_##takes a, value_##takes b, value_##takes c) {       \
        (void)a, (void)b, (void)c;                                                                 \
        return body;                                                                               \
    }
#include "kernels/formula/scalars.def"
#undef SCALAR

#endif
