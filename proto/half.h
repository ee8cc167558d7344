/* float16 on the host, where not every compiler has a type for it. */
#ifndef PROTO_HALF_H
#define PROTO_HALF_H

#include <math.h>
#include <stdint.h>
#include <string.h>

static inline float half_to_float(uint16_t half) {
    uint32_t exponent = (half >> 10) & 0x1fU;
    uint32_t fraction = half & 0x3ffU;
    float magnitude = (float)fraction * 0x1p-24F;
    if (exponent > 0) {
        uint32_t bits = ((exponent == 0x1f ? 0xffU : exponent + 112) << 23) | (fraction << 13);
        memcpy(&magnitude, &bits, sizeof magnitude);
    }
    return half & 0x8000U ? -magnitude : magnitude;
}

/* Rounds once, to nearest even. */
static inline uint16_t half_from_double(double value) {
    unsigned sign = signbit(value) ? 0x8000U : 0;
    double magnitude = fabs(value);
    if (!(magnitude < 65520)) {
        return (uint16_t)(sign | (isnan(value) ? 0x7e00U : 0x7c00U));
    }
    /* Adding a power of two whose last bit is worth the float16's last bit does the rounding. It
     * needs no maths library, which gpuctl would otherwise have to load. */
    const uint64_t least = 1023 - 14;
    uint64_t bits = 0;
    memcpy(&bits, &magnitude, sizeof bits);
    uint64_t exponent = bits >> 52 > least ? bits >> 52 : least;
    uint64_t offset_bits = (exponent + 52 - 10) << 52;
    double sum = 0;
    memcpy(&sum, &offset_bits, sizeof sum);
    sum += magnitude;
    memcpy(&bits, &sum, sizeof bits);
    return (uint16_t)(sign | (((exponent - least) << 10) + bits - offset_bits));
}

#endif
