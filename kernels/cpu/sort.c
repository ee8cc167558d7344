/* Sorting on the CPU, row by row, by the same keys as on the GPU. The index breaks ties, which
 * makes it stable. */
#include <stdlib.h>

#include "kernels/implementations.h"
#include "kernels/layouts.h"
#include "proto/array.h"

/* The NaN class shares its word with the index, which is below 2^62. */
typedef struct entry {
    uint64_t real, imaginary;
    uint64_t nan_class : 2, index : 62;
} entry;

static int order(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static int compare(const void *left, const void *right) {
    const entry *a = left;
    const entry *b = right;
    return (8 * order(a->nan_class, b->nan_class)) + (4 * order(a->real, b->real)) +
           (2 * order(a->imaginary, b->imaginary)) + order(a->index, b->index);
}

static entry entry_of(gpud_dtype dtype, key_format format, const void *row, uint64_t index) {
    entry made = {.index = index & (UINT64_MAX >> 2)};
    if (dtype_kind(dtype) == 'c') {
        made.real = key_of(format, key_load(format, row, 2 * index), true);
        made.imaginary = key_of(format, key_load(format, row, (2 * index) + 1), true);
        made.nan_class = key_nan_class(format, made.real, made.imaginary) & 3U;
    } else {
        made.real = key_of(format, key_load(format, row, index), true);
    }
    return made;
}

gpud_code cpu_sort(const op_plan *plan, const op_chunk *chunk, gpud_error *error) {
    const gpud_array_type *input = &plan->inputs[0];
    key_format format = key_format_of(input->dtype);
    uint64_t length = row_length(input);
    size_t size = gpud_dtype_size(input->dtype);
    entry *entries = calloc(length, sizeof *entries);
    if (entries == NULL) {
        return fail_no_memory(error);
    }
    for (uint64_t first = 0; first < array_count(input); first += length) {
        const char *row = (const char *)chunk->inputs[0] + (first * size);
        for (uint64_t i = 0; i < length; i++) {
            entries[i] = entry_of(input->dtype, format, row, i);
        }
        qsort(entries, length, sizeof *entries, compare);
        for (uint64_t i = 0; i < length; i++) {
            uint64_t index = entries[i].index;
            if (plan->op->variant) {
                ((uint64_t *)chunk->output)[first + i] = index;
            } else {
                memcpy((char *)chunk->output + ((first + i) * size), row + (index * size), size);
            }
        }
    }
    free(entries);
    return GPUD_OK;
}
