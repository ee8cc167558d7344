/* Integers are worked out from the digits, never by way of a double, so that 64 bits are exact and
 * NumPy's 3.000000000000000000e+00 is 3. Reals are rounded as numpy.loadtxt rounds them. */
#include "client/lib/arrays/text/number.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "client/lib/arrays/cast.h"

#define DIGITS "0123456789"
#define OUT_OF_RANGE "is out of range"
#define FARTHEST_EXPONENT (2 * MAX_CELL_BYTES) /* beyond it, no digits can make up for it */

static bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

/* In any letter case. `word` is in lower case. */
static bool take_word(const char **at, const char *word) {
    size_t i = 0;
    for (; word[i] != '\0'; i++) {
        char letter = (*at)[i];
        if ((letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter) != word[i]) {
            return false;
        }
    }
    *at += i;
    return true;
}

static bool is_word(const char *text, const char *word) {
    return take_word(&text, word) && *text == '\0';
}

bool number_is_missing(const char *text) {
    static const char *const words[] = {"", "na", "n/a", "#n/a", "<na>", "null", "none"};
    for (size_t i = 0; !is_digit(text[0]) && i < COUNT_OF(words); i++) {
        if (is_word(text, words[i])) {
            return true;
        }
    }
    return false;
}

static size_t copy_digits(const char **at, char **out) {
    size_t count = 0;
    for (; is_digit(**at); count++) {
        *(*out)++ = *(*at)++;
    }
    return count;
}

static bool starts_group(const char *at, char decimal) {
    return *at != decimal && *at != '\0' && strchr(".,' ", *at) != NULL &&
           strspn(at + 1, DIGITS) == 3;
}

static bool take_digits(const char **at, number_style style, char *out) {
    bool may_group = style.grouped && **at != '0';
    size_t digits = copy_digits(at, &out);
    while (may_group && digits >= 1 && digits <= 3 && starts_group(*at, style.decimal)) {
        ++*at;
        copy_digits(at, &out);
    }
    if (**at == style.decimal && (style.decimal == '.' || is_digit((*at)[1]))) {
        ++*at;
        *out++ = '.';
        digits += copy_digits(at, &out);
    }
    if (take_word(at, "e") || take_word(at, "d")) { /* d is Fortran's */
        *out++ = 'e';
        if (**at == '+' || **at == '-') {
            *out++ = *(*at)++;
        }
        digits = copy_digits(at, &out) > 0 ? digits : 0;
    }
    *out = '\0';
    return digits > 0;
}

/* `out` always gets a sign. */
static bool take_real(const char **at, number_style style, char *out) {
    static const char words[][2][sizeof "infinity"] = {
        {"nan", "nan"}, {"infinity", "inf"}, {"inf", "inf"}, {"true", "1"}, {"false", "0"}};
    take_word(at, "+");
    *out++ = take_word(at, "-") ? '-' : '+';
    for (size_t i = 0; !is_digit(**at) && i < COUNT_OF(words); i++) {
        if (take_word(at, words[i][0])) {
            memcpy(out, words[i][1], sizeof words[i][1]);
            return true;
        }
    }
    return take_digits(at, style, out);
}

static bool take_unit(const char **at) {
    return take_word(at, "j") || take_word(at, "i");
}

bool number_parse(const char *text, number_style style, number *out) {
    const char *at = text;
    bool bracketed = take_word(&at, "(");
    out->imaginary[0] = '\0';
    if (!take_real(&at, style, out->real)) {
        return false;
    }
    if (take_unit(&at)) {
        memcpy(out->imaginary, out->real, strlen(out->real) + 1);
        memcpy(out->real, "+0", sizeof "+0");
    } else if ((*at == '+' || *at == '-') &&
               !(take_real(&at, style, out->imaginary) && take_unit(&at))) {
        return false;
    }
    /* To an accountant (5) is -5, so only a complex number may be in brackets. */
    return (!bracketed || (out->imaginary[0] != '\0' && take_word(&at, ")"))) && *at == '\0';
}

bool number_is_plausible(const char *text) {
    number unused;
    return number_parse(text, (number_style){'.', true}, &unused) ||
           number_parse(text, (number_style){',', true}, &unused);
}

static const char *whole_magnitude(const char *digits, uint64_t *magnitude) {
    if (!is_digit(digits[0]) && digits[0] != '.') {
        return "is not a whole number";
    }
    const char *end = digits + strcspn(digits, "e");
    long exponent = *end == 'e' ? strtol(end + 1, NULL, 10) : 0;
    exponent = exponent > FARTHEST_EXPONENT ? FARTHEST_EXPONENT : exponent;
    long whole_digits = (long)strspn(digits, DIGITS) + exponent;
    for (const char *at = digits; at < end || whole_digits > 0; at += at < end) {
        if (*at == '.') {
            continue;
        }
        unsigned digit = at < end ? (unsigned)(*at - '0') : 0;
        if (whole_digits <= 0 && digit != 0) {
            return "is not a whole number";
        }
        if (whole_digits > 0 && (__builtin_mul_overflow(*magnitude, 10, magnitude) ||
                                 __builtin_add_overflow(*magnitude, digit, magnitude))) {
            return OUT_OF_RANGE;
        }
        whole_digits -= whole_digits > 0;
    }
    return NULL;
}

static const char *store_integer(const char *text, gpud_dtype dtype, void *element) {
    uint64_t magnitude = 0;
    const char *problem = whole_magnitude(text + 1, &magnitude);
    bool negative = text[0] == '-';
    size_t size = gpud_dtype_size(dtype);
    uint64_t most = dtype == GPUD_BOOL ? 1 : UINT64_MAX >> (64 - (8 * size));
    if (dtype_kind(dtype) == 'i') {
        most = (most / 2) + negative;
    } else if (negative) {
        most = 0;
    }
    memcpy(element, &(uint64_t){negative ? -magnitude : magnitude}, size);
    return problem == NULL && magnitude > most ? OUT_OF_RANGE : problem;
}

static double read_real(const char *text) {
    /* For the C locale the C library hands out a static object, so this is cheap and cannot fail.
     */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    double value = strtod_l(text, NULL, plain);
    freelocale(plain);
    return value;
}

static bool overflowed(const char *text, double stored) {
    return isinf(stored) && text[1] != 'i';
}

const char *number_store(const number *self, gpud_dtype dtype, void *element) {
    char kind = dtype_kind(dtype);
    element_value value = {
        .kind = 'c', .imaginary = self->imaginary[0] != '\0' ? read_real(self->imaginary) : 0};
    if (value.imaginary != 0 && kind != 'c') {
        return "is complex";
    }
    if (kind != 'f' && kind != 'c') {
        return store_integer(self->real, dtype, element);
    }
    value.real = read_real(self->real);
    cast_element(&value, dtype, element);
    value = element_load(dtype, element);
    return overflowed(self->real, value.real) || overflowed(self->imaginary, value.imaginary)
               ? OUT_OF_RANGE
               : NULL;
}
