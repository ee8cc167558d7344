/* Every value is rounded once. Integers wrap, and reals become integers by dropping the fraction.
 */
#include "client/lib/arrays/cast.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "proto/half.h"

#define BLOCK_ELEMENTS UINT64_C(16384)
#define WIDEST_ELEMENT 16

static bool is_real(const element_value *value) {
    return value->kind == 'f' || value->kind == 'c';
}

static void store_real(double value, size_t size, void *element) {
    if (size == sizeof(double)) {
        memcpy(element, &value, size);
    } else if (size == sizeof(float)) {
        memcpy(element, &(float){(float)value}, size);
    } else {
        memcpy(element, &(uint16_t){half_from_double(value)}, size);
    }
}

/* An integer goes straight to float32: by way of a double it would be rounded twice. */
static double real_part(const element_value *value, size_t size) {
    if (is_real(value)) {
        return value->real;
    }
    if (size == sizeof(float)) {
        return value->kind == 'i' ? (float)(int64_t)value->bits : (float)value->bits;
    }
    return value->kind == 'i' ? (double)(int64_t)value->bits : (double)value->bits;
}

static bool store_truncated(double value, bool is_signed, size_t size, void *element) {
    uint64_t top_bit = UINT64_C(1) << ((8 * size) - 1);
    double half_range = (double)top_bit;
    /* Not trunc, which may need libm. From 2^52 up, every double is whole. */
    double whole = value > -0x1p52 && value < 0x1p52 ? (double)(int64_t)value : value;
    bool fits = is_signed ? whole >= -half_range && whole < half_range
                          : whole >= 0 && whole < 2 * half_range;
    uint64_t bits = is_signed ? top_bit : 0;
    if (fits) {
        bits = is_signed ? (uint64_t)(int64_t)whole : (uint64_t)whole;
    }
    memcpy(element, &bits, size);
    return fits;
}

bool cast_element(const element_value *value, gpud_dtype dtype, void *element) {
    size_t size = gpud_dtype_size(dtype);
    char kind = dtype_kind(dtype);
    if (kind == 'b') {
        *(unsigned char *)element = value->bits != 0 || value->real != 0 || value->imaginary != 0;
    } else if (kind == 'f') {
        store_real(real_part(value, size), size, element);
    } else if (kind == 'c') {
        store_real(real_part(value, size / 2), size / 2, element);
        store_real(value->imaginary, size / 2, (char *)element + (size / 2));
    } else if (is_real(value)) {
        return store_truncated(value->real, kind == 'i', size, element);
    } else {
        memcpy(element, &value->bits, size);
    }
    return true;
}

typedef struct caster {
    char in[BLOCK_ELEMENTS * WIDEST_ELEMENT], out[BLOCK_ELEMENTS * WIDEST_ELEMENT];
    uint64_t misfits;
    bool had_imaginary;
} caster;

static gpud_code cast_all(caster *self, const gpud_array *from, gpud_array *to, gpud_error *error) {
    gpud_dtype dtype = to->type.dtype;
    uint64_t in_size = gpud_dtype_size(from->type.dtype);
    uint64_t out_size = gpud_dtype_size(dtype);
    uint64_t total = array_count(&from->type);
    for (uint64_t first = 0; first < total; first += BLOCK_ELEMENTS) {
        uint64_t count = min_u64(BLOCK_ELEMENTS, total - first);
        TRY(gpud_array_read(from, first * in_size, self->in, count * in_size, error));
        for (uint64_t i = 0; i < count; i++) {
            element_value value = element_load(from->type.dtype, self->in + (i * in_size));
            self->misfits += !cast_element(&value, dtype, self->out + (i * out_size));
            self->had_imaginary = self->had_imaginary || value.imaginary != 0;
        }
        TRY(array_write(to, first * out_size, self->out, count * out_size, error));
    }
    if (self->had_imaginary && dtype_kind(dtype) != 'c' && dtype != GPUD_BOOL) {
        TRY(array_add_note(to, error, "the cast to %s dropped the result's imaginary parts",
                           gpud_dtype_name(dtype)));
    }
    if (self->misfits > 0) {
        TRY(array_add_note(to, error,
                           "%s cannot hold %" PRIu64 " of the result's values (nan, inf or out of "
                           "range), which became %s",
                           gpud_dtype_name(dtype), self->misfits,
                           dtype_kind(dtype) == 'i' ? "its least value" : "0"));
    }
    return GPUD_OK;
}

gpud_code array_cast(const gpud_array *from, gpud_array *to, gpud_error *error) {
    caster *self = calloc(1, sizeof *self);
    if (self == NULL) {
        return fail_no_memory(error);
    }
    gpud_code code = cast_all(self, from, to, error);
    free(self);
    return code;
}
