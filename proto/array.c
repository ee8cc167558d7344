/* The table of element types, and arithmetic on shapes. */
#include "proto/array.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "proto/bounds.h"
#include "proto/text.h"
#include "proto/units.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "arrays are used as they are stored");

static const struct {
    const char *name;
    char kind;
    uint32_t size;
} dtypes[DTYPE_LAST + 1] = {
    [GPUD_DTYPE_NONE] = {"unknown", '?', 0},
    [GPUD_BOOL] = {"bool", 'b', 1},
    [GPUD_INT8] = {"int8", 'i', 1},
    [GPUD_INT16] = {"int16", 'i', 2},
    [GPUD_INT32] = {"int32", 'i', 4},
    [GPUD_INT64] = {"int64", 'i', 8},
    [GPUD_UINT8] = {"uint8", 'u', 1},
    [GPUD_UINT16] = {"uint16", 'u', 2},
    [GPUD_UINT32] = {"uint32", 'u', 4},
    [GPUD_UINT64] = {"uint64", 'u', 8},
    [GPUD_FLOAT16] = {"float16", 'f', 2},
    [GPUD_FLOAT32] = {"float32", 'f', 4},
    [GPUD_FLOAT64] = {"float64", 'f', 8},
    [GPUD_COMPLEX64] = {"complex64", 'c', 8},
    [GPUD_COMPLEX128] = {"complex128", 'c', 16},
};

static size_t row_of(gpud_dtype dtype) {
    return (size_t)dtype <= DTYPE_LAST ? dtype : GPUD_DTYPE_NONE;
}

const char *gpud_dtype_name(gpud_dtype dtype) {
    return dtypes[row_of(dtype)].name;
}

uint32_t gpud_dtype_size(gpud_dtype dtype) {
    return dtypes[row_of(dtype)].size;
}

char dtype_kind(gpud_dtype dtype) {
    return dtypes[row_of(dtype)].kind;
}

gpud_dtype gpud_dtype_parse(const char *name) {
    for (unsigned i = 1; i <= DTYPE_LAST; i++) {
        if (strcasecmp(dtypes[i].name, name) == 0) {
            return (gpud_dtype)i;
        }
    }
    return GPUD_DTYPE_NONE;
}

gpud_code array_check(const gpud_array_type *type, gpud_error *error) {
    uint64_t bytes = gpud_dtype_size(type->dtype);
    if (bytes == 0) {
        return fail(error, GPUD_INVALID, "element type %u is unknown", (unsigned)type->dtype);
    }
    if (type->rank > GPUD_MAX_RANK) {
        return fail(error, GPUD_INVALID, "an array has at most %d dimensions", GPUD_MAX_RANK);
    }
    /* Zeros are passed over, so that no product of some of the dimensions can overflow. */
    for (uint32_t i = 0; i < type->rank; i++) {
        if (__builtin_mul_overflow(bytes, max_u64(type->shape[i], 1), &bytes) ||
            bytes > MAX_ARRAY_BYTES) {
            return fail(error, GPUD_INVALID, "%s is too large: an array holds at most %s",
                        array_describe(type).text, format_bytes(MAX_ARRAY_BYTES).text);
        }
    }
    return GPUD_OK;
}

uint64_t array_count(const gpud_array_type *type) {
    uint64_t count = 1;
    for (uint32_t i = 0; i < type->rank; i++) {
        count *= type->shape[i];
    }
    return count;
}

uint64_t array_bytes(const gpud_array_type *type) {
    return array_count(type) * gpud_dtype_size(type->dtype);
}

bool array_same_shape(const gpud_array_type *a, const gpud_array_type *b) {
    return a->rank == b->rank && memcmp(a->shape, b->shape, a->rank * sizeof a->shape[0]) == 0;
}

bool array_same_type(const gpud_array_type *a, const gpud_array_type *b) {
    return a->dtype == b->dtype && array_same_shape(a, b);
}

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " ");
}

gpud_code array_parse_shape(const char *text, gpud_array_type *type, gpud_error *error) {
    const char *at = skip_spaces(text);
    bool bracketed = *at == '(';
    at = skip_spaces(at + bracketed);
    type->rank = 0;
    while (type->rank < GPUD_MAX_RANK && scan_count(&at, &type->shape[type->rank])) {
        type->rank++;
        at = skip_spaces(at);
        bool times = tolower((unsigned char)*at) == 'x' && *skip_spaces(at + 1) != '\0';
        if (*at != ',' && !times) {
            break;
        }
        at = skip_spaces(at + 1);
    }
    bool whole =
        bracketed ? *at == ')' && *skip_spaces(at + 1) == '\0' : *at == '\0' && type->rank > 0;
    if (!whole) {
        return fail(error, GPUD_INVALID, "'%s' is not a shape; write it like 1000 or 512,512",
                    text);
    }
    return GPUD_OK;
}

static array_text describe_list(const char *prefix, const uint64_t *values, uint32_t count) {
    array_text out = {""};
    text_append(out.text, sizeof out.text, "%s[", prefix);
    for (uint32_t i = 0; i < count; i++) {
        text_append(out.text, sizeof out.text, "%s%" PRIu64, i > 0 ? "," : "", values[i]);
    }
    text_append(out.text, sizeof out.text, "]");
    return out;
}

array_text array_describe(const gpud_array_type *type) {
    return describe_list(gpud_dtype_name(type->dtype), type->shape, type->rank);
}

array_text array_describe_index(const gpud_array_type *type, uint64_t flat) {
    uint64_t index[GPUD_MAX_RANK];
    for (uint32_t i = type->rank; i-- > 0;) {
        index[i] = flat % type->shape[i];
        flat /= type->shape[i];
    }
    return describe_list("", index, type->rank);
}
