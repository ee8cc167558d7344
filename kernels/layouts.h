/* How the operations that are not formulas walk their arrays, for both backends. */
#ifndef KERNELS_LAYOUTS_H
#define KERNELS_LAYOUTS_H

#include "kernels/op.h"
#include "kernels/sort_key.h"
#include "kernels/transposition.h"

/* Matrices of a, b and the result. Those of a or b repeat if their step is 0. */
typedef struct batch_run {
    uint64_t first[3], step[2], count;
} batch_run;

/* A matmul's batches, as runs along its last batch axis. */
uint64_t matmul_run_count(const matmul_plan *plan);
batch_run matmul_run(const matmul_plan *plan, uint64_t index);

key_format key_format_of(gpud_dtype dtype);
transposition transposition_of(const gpud_array_type *input);
/* The length of the last axis, or 1. */
uint64_t row_length(const gpud_array_type *array);

#endif
