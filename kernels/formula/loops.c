/* scalar.h's functions as loops on the CPU, for the interpreter and for folding constants. */
#include "kernels/formula/formula.h"

#define SCALAR(name, takes, gives, body)                                                           \
    static void loop_##name##_##takes(const void *a, const void *b, const void *c, void *results,  \
                                      size_t count) {                                              \
        const value_##takes *x = a, *y = b, *z = c;                                                \
        value_##gives *restrict out = results;                                                     \
        for (size_t i = 0; i < count; i++) {                                                       \
            out[i] = name##_##takes(x[i], y[i], z[i]);                                             \
        }                                                                                          \
    }
#include "kernels/formula/scalars.def"
#undef SCALAR

const scalar scalars[] = {
#define SCALAR(name, takes, gives, body)                                                           \
    {#name, CLASS_##takes, CLASS_##gives, loop_##name##_##takes},
#include "kernels/formula/scalars.def"
#undef SCALAR
};

int scalar_find(const char *name, value_class takes) {
    for (size_t i = 0; i < COUNT_OF(scalars); i++) {
        if (scalars[i].takes == takes && strcmp(scalars[i].name, name) == 0) {
            return (int)i;
        }
    }
    return -1;
}

#define DEFINE_LOOPS(name, suffix, stored, class, ...)                                             \
    static void widen_all_##name(const void *from, void *to, size_t count) {                       \
        for (size_t i = 0; i < count; i++) {                                                       \
            ((value_##class *)to)[i] = widen_##name(((const stored_##name *)from)[i]);             \
        }                                                                                          \
    }                                                                                              \
    static void narrow_all_##name(const void *from, void *to, size_t count) {                      \
        for (size_t i = 0; i < count; i++) {                                                       \
            ((stored_##name *)to)[i] = narrow_##name(((const value_##class *)from)[i]);            \
        }                                                                                          \
    }
EACH_DTYPE(DEFINE_LOOPS)

static const struct {
    void (*widen)(const void *from, void *to, size_t count);
    void (*narrow)(const void *from, void *to, size_t count);
} conversions[] = {
#define LIST_LOOPS(name, suffix, ...) [GPUD_##suffix] = {widen_all_##name, narrow_all_##name},
    EACH_DTYPE(LIST_LOOPS)};

void values_widen(gpud_dtype dtype, const void *stored, void *values, size_t count) {
    conversions[dtype].widen(stored, values, count);
}

void values_narrow(gpud_dtype dtype, const void *values, void *stored, size_t count) {
    conversions[dtype].narrow(values, stored, count);
}

/* By way of memory, in two calls: GCC 12 drops the rounding from a vectorised (double)(float)x. */
void values_round(gpud_dtype dtype, void *values, size_t count) {
    size_t size = class_size(dtype_class(dtype));
    value_U stored[128];
    for (size_t first = 0; gpud_dtype_size(dtype) < size && first < count;
         first += COUNT_OF(stored)) {
        char *block = (char *)values + (first * size);
        values_narrow(dtype, block, stored, min_u64(COUNT_OF(stored), count - first));
        values_widen(dtype, stored, block, min_u64(COUNT_OF(stored), count - first));
    }
}
