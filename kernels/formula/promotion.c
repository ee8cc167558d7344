/* A promotion is the first type, in order of kind and size, that holds both. */
#include "kernels/formula/promotion.h"

#include <string.h>

bool dtype_is_whole(gpud_dtype dtype) {
    return strchr("biu", dtype_kind(dtype)) != NULL;
}

gpud_dtype dtype_as_inexact(gpud_dtype dtype) {
    static const gpud_dtype by_size[] = {
        [1] = GPUD_FLOAT16, [2] = GPUD_FLOAT32, [4] = GPUD_FLOAT64, [8] = GPUD_FLOAT64};
    return dtype_is_whole(dtype) ? by_size[gpud_dtype_size(dtype)] : dtype;
}

gpud_dtype dtype_as_real(gpud_dtype dtype) {
    if (dtype_kind(dtype) != 'c') {
        return dtype;
    }
    return dtype == GPUD_COMPLEX64 ? GPUD_FLOAT32 : GPUD_FLOAT64;
}

gpud_dtype dtype_of_sum(gpud_dtype dtype) {
    if (!dtype_is_whole(dtype)) {
        return dtype;
    }
    return dtype_kind(dtype) == 'u' ? GPUD_UINT64 : GPUD_INT64;
}

static bool holds(gpud_dtype wide, gpud_dtype narrow) {
    char from = dtype_kind(narrow);
    char to = dtype_kind(wide);
    if (from == 'b') {
        return true;
    }
    if (dtype_is_whole(wide)) {
        return from == to
                   ? gpud_dtype_size(wide) >= gpud_dtype_size(narrow)
                   : from == 'u' && to == 'i' && gpud_dtype_size(wide) > gpud_dtype_size(narrow);
    }
    return (from != 'c' || to == 'c') &&
           gpud_dtype_size(dtype_as_real(wide)) >=
               gpud_dtype_size(dtype_as_real(dtype_as_inexact(narrow)));
}

gpud_dtype dtype_promote(gpud_dtype a, gpud_dtype b) {
    static const gpud_dtype order[] = {
        GPUD_BOOL,    GPUD_INT8,    GPUD_UINT8,     GPUD_INT16,  GPUD_UINT16,
        GPUD_INT32,   GPUD_UINT32,  GPUD_INT64,     GPUD_UINT64, GPUD_FLOAT16,
        GPUD_FLOAT32, GPUD_FLOAT64, GPUD_COMPLEX64,
    };
    for (size_t i = 0; a != b && i < COUNT_OF(order); i++) {
        if (holds(order[i], a) && holds(order[i], b)) {
            return order[i];
        }
    }
    return a == b ? a : GPUD_COMPLEX128;
}

static int rank_of_kind(gpud_dtype dtype) {
    static const char kinds[] = "bifc";
    return dtype_kind(dtype) == 'u' ? 1 : (int)(strchr(kinds, dtype_kind(dtype)) - kinds);
}

gpud_dtype dtype_promote_weak(gpud_dtype array, gpud_dtype number) {
    if (rank_of_kind(number) <= rank_of_kind(array)) {
        return array;
    }
    if (dtype_kind(array) == 'f') {
        return dtype_promote(array, GPUD_COMPLEX64);
    }
    return dtype_is_whole(number) ? GPUD_INT64 : number;
}
