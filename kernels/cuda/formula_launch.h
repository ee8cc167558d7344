/* The one parameter of every generated kernel. Compiled for both sides, like scalar.h. */
#ifndef KERNELS_CUDA_FORMULA_LAUNCH_H
#define KERNELS_CUDA_FORMULA_LAUNCH_H

#include "kernels/formula/reduce.h"

#define BLOCK_THREADS 256
/* Up to this many bins, a block keeps their edges and counts in shared memory. */
#define SHARED_BINS 2048

typedef struct formula_launch {
    scalar_value constants[64];
    const void *inputs[16];
    value_U shape[16];
    void *output;
    accumulator *partials;
    value_U first, first_reduced;
    value_U outer, reduced, inner;
    bin_layout bins;
    unsigned splits;  /* parts in which each result is reduced; above 1, they go to `partials` */
    unsigned group;   /* threads that work on one part: a power of two, up to a block */
    unsigned partial; /* the output is accumulators */
} formula_launch;

#endif
