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

typedef struct decimal {
    char digits[DBL_DECIMAL_DIG + 1]; /* no point, no trailing zeros */
    int exponent;                     /* of the first digit */
} decimal;

static decimal shortest_decimal(double magnitude, bool single) {
    /* Any normal value with a form of at most *_DIG digits rounds to that form, zero-padded. */
    int precision = single ? FLT_DIG : DBL_DIG;
    if (magnitude < (single ? FLT_MIN : DBL_MIN)) {
        precision = 1;
    }
    char text[48];
    for (;; precision++) {
        snprintf(text, sizeof text, "%.*e", precision - 1, magnitude);
        if (precision >= DBL_DECIMAL_DIG ||
            (single ? strtof(text, NULL) : strtod(text, NULL)) == magnitude) {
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
static element_text format_real(double value, bool single) {
    static const char zeros[] = "0000000000000000";
    element_text out;
    const char *sign = signbit(value) && !isnan(value) ? "-" : "";
    if (!isfinite(value)) {
        snprintf(out.text, sizeof out.text, "%s%s", sign, isnan(value) ? "nan" : "inf");
        return out;
    }
    decimal number = shortest_decimal(fabs(value), single);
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

element_text element_format(gpud_dtype dtype, const void *element) {
    union {
        float f32;
        double f64;
        int32_t i32;
        int64_t i64;
        char any[16];
    } value = {0};
    memcpy(&value, element, gpud_dtype_size(dtype));
    element_text out = {"?"};
    switch (dtype) {
    case GPUD_FLOAT32:
        return format_real(value.f32, true);
    case GPUD_FLOAT64:
        return format_real(value.f64, false);
    case GPUD_INT32:
    case GPUD_INT64:
        snprintf(out.text, sizeof out.text, "%" PRId64,
                 dtype == GPUD_INT32 ? value.i32 : value.i64);
        return out;
    default:
        return out;
    }
}
