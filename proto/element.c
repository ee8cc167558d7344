/* Prints numbers by asking the C library for more digits until they read back exactly. */
#include "proto/element.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "proto/array.h"
#include "proto/half.h"

typedef struct decimal {
    char digits[DBL_DECIMAL_DIG + 1]; /* no point, no trailing zeros */
    int exponent;                     /* of the first digit */
} decimal;

#define FRACTION_BITS (DBL_MANT_DIG - 1)

static uint64_t bits_of(double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* `size` is that of the floating-point type, in bytes. */
static bool reads_back(const char *text, double magnitude, size_t size) {
    double read = strtod(text, NULL);
    if (size == sizeof(float)) { /* NumPy rounds twice, by way of a double; C rounds once */
        return (float)read == magnitude && strtof(text, NULL) == magnitude;
    }
    return (size == sizeof(double) ? read : half_to_float(half_from_double(read))) == magnitude;
}

/* The gap above a power of two is twice the gap below it, so there the next decimal up may read
 * back where the nearest does not. Changes `text` to it. */
static bool next_up_reads_back(char *text, double magnitude, size_t size) {
    char *last = strchr(text, 'e') - 1;
    if (bits_of(magnitude) % (UINT64_C(1) << FRACTION_BITS) != 0 || *last == '9') {
        return false;
    }
    ++*last;
    return reads_back(text, magnitude, size);
}

static decimal shortest_decimal(double magnitude, size_t size) {
    /* Any normal value with a form of at most *_DIG digits rounds to that form, zero-padded. */
    int precision = 1;
    if (size == sizeof(float) && magnitude >= FLT_MIN) {
        precision = FLT_DIG;
    } else if (size == sizeof(double) && magnitude >= DBL_MIN) {
        precision = DBL_DIG;
    }
    char text[48];
    for (;; precision++) {
        snprintf(text, sizeof text, "%.*e", precision - 1, magnitude);
        if (precision >= DBL_DECIMAL_DIG || reads_back(text, magnitude, size) ||
            next_up_reads_back(text, magnitude, size)) {
            break;
        }
    }
    decimal out = {0};
    size_t count = 0;
    const char *at = text;
    for (; *at != 'e'; at++) {
        if (*at >= '0' && *at <= '9') {
            out.digits[count++] = *at;
        }
    }
    while (count > 1 && out.digits[count - 1] == '0') {
        out.digits[--count] = '\0';
    }
    out.exponent = (int)strtol(at + 1, NULL, 10);
    return out;
}

/* Like Python, uses an exponent below 1e-4 and from 1e16. */
static element_text format_real(double value, size_t size) {
    static const char zeros[] = "0000000000000000";
    element_text out;
    const char *sign = signbit(value) && !isnan(value) ? "-" : "";
    if (!isfinite(value)) {
        snprintf(out.text, sizeof out.text, "%s%s", sign, isnan(value) ? "nan" : "inf");
        return out;
    }
    decimal number = shortest_decimal(fabs(value), size);
    const char *digits = number.digits;
    int count = (int)strlen(digits);
    int whole = number.exponent + 1; /* digits before the point */
    if (whole < -3 || whole > 16) {
        snprintf(out.text, sizeof out.text, "%s%c%s%se%+03d", sign, digits[0], count > 1 ? "." : "",
                 digits + 1, number.exponent);
    } else if (whole <= 0) {
        snprintf(out.text, sizeof out.text, "%s0.%.*s%s", sign, -whole, zeros, digits);
    } else if (whole >= count) {
        snprintf(out.text, sizeof out.text, "%s%s%.*s", sign, digits, whole - count, zeros);
    } else {
        snprintf(out.text, sizeof out.text, "%s%.*s.%s", sign, whole, digits, digits + whole);
    }
    return out;
}

static double load_real(const void *element, size_t size) {
    union {
        uint16_t f16;
        float f32;
        double f64;
    } value = {.f64 = 0};
    memcpy(&value, element, size);
    if (size == sizeof(double)) {
        return value.f64;
    }
    return size == sizeof(float) ? value.f32 : half_to_float(value.f16);
}

element_value element_load(gpud_dtype dtype, const void *element) {
    size_t size = gpud_dtype_size(dtype);
    element_value value = {.kind = dtype_kind(dtype)};
    if (value.kind == 'f') {
        value.real = load_real(element, size);
    } else if (value.kind == 'c') {
        value.real = load_real(element, size / 2);
        value.imaginary = load_real((const char *)element + (size / 2), size / 2);
    } else {
        memcpy(&value.bits, element, size);
        uint64_t sign = value.kind == 'i' ? UINT64_C(1) << ((8 * size) - 1) : 0;
        value.bits = value.kind == 'b' ? value.bits != 0 : (value.bits ^ sign) - sign;
    }
    return value;
}

element_text element_format(gpud_dtype dtype, const void *element) {
    size_t size = gpud_dtype_size(dtype);
    element_value value = element_load(dtype, element);
    element_text out;
    if (value.kind == 'f') {
        return format_real(value.real, size);
    }
    if (value.kind == 'c') {
        element_text imaginary = format_real(value.imaginary, size / 2);
        snprintf(out.text, sizeof out.text, "%s%s%sj", format_real(value.real, size / 2).text,
                 imaginary.text[0] == '-' ? "" : "+", imaginary.text);
    } else if (value.kind == 'i') {
        snprintf(out.text, sizeof out.text, "%" PRId64, (int64_t)value.bits);
    } else {
        snprintf(out.text, sizeof out.text, "%" PRIu64, value.bits);
    }
    return out;
}
