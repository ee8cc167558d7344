/* Reversing all axes is transposing the first and last, once for each place on those between. */
#ifndef KERNELS_TRANSPOSITION_H
#define KERNELS_TRANSPOSITION_H

#include "kernels/sort_key.h"
#include "proto/gpud_types.h"

/* The input is rows x planes x columns, and the output columns x planes x rows. */
typedef struct transposition {
    uint64_t rows, planes, columns;
    unsigned element_bytes;
    unsigned middle_rank;
    uint64_t middle[GPUD_MAX_RANK]; /* the axes that make up `planes` */
} transposition;

/* Where an input's plane goes in the output. */
ON_BOTH uint64_t transposed_plane(const transposition *layout, uint64_t plane) {
    uint64_t reversed = 0;
    for (unsigned axis = layout->middle_rank; axis-- > 0;) {
        reversed = (reversed * layout->middle[axis]) + (plane % layout->middle[axis]);
        plane /= layout->middle[axis];
    }
    return reversed;
}

#endif
