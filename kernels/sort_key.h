/* Maps elements to unsigned keys that sort as NumPy sorts the elements, for both backends. */
#ifndef KERNELS_SORT_KEY_H
#define KERNELS_SORT_KEY_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __CUDACC__
#define ON_BOTH static inline __host__ __device__
#else
#define ON_BOTH static inline
#endif

/* One real number: an element, or half of a complex one. */
typedef struct key_format {
    unsigned bytes;
    char kind; /* NumPy's letter, with f for the parts of a complex number */
} key_format;

ON_BOTH uint64_t key_sign(key_format format) {
    return (uint64_t)1 << ((8 * format.bytes) - 1);
}

ON_BOTH uint64_t key_mask(key_format format) {
    return (key_sign(format) << 1) - 1;
}

ON_BOTH uint64_t key_load(key_format format, const void *array, uint64_t index) {
    switch (format.bytes) {
    case 1:
        return ((const uint8_t *)array)[index];
    case 2:
        return ((const uint16_t *)array)[index];
    case 4:
        return ((const uint32_t *)array)[index];
    default:
        return ((const uint64_t *)array)[index];
    }
}

/* Every NaN gets the greatest key. Only with `zeros_tie` do 0 and -0 get the same one. */
ON_BOTH uint64_t key_of(key_format format, uint64_t bits, bool zeros_tie) {
    const uint64_t sign = key_sign(format);
    if (format.kind != 'f') {
        return format.kind == 'i' ? bits ^ sign : bits;
    }
    const uint64_t wide_infinity = format.bytes == 4 ? 0x7f800000 : 0x7ff0000000000000;
    if ((bits & ~sign) > (format.bytes == 2 ? 0x7c00 : wide_infinity)) {
        return key_mask(format);
    }
    return (bits & sign) && !(zeros_tie && bits == sign) ? bits ^ key_mask(format) : bits | sign;
}

ON_BOTH uint64_t key_to_bits(key_format format, uint64_t key) {
    if (format.kind == 'f' && !(key & key_sign(format))) {
        return key ^ key_mask(format);
    }
    return format.kind == 'f' || format.kind == 'i' ? key ^ key_sign(format) : key;
}

/* Complex numbers sort first by this, then by their real keys, then by their imaginary. */
ON_BOTH unsigned key_nan_class(key_format format, uint64_t real_key, uint64_t imaginary_key) {
    return (2U * (real_key == key_mask(format))) + (imaginary_key == key_mask(format));
}

#endif
