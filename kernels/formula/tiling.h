/* Cuts a formula's space into boxes that fit in a given amount of memory, so that its arrays may be
 * any size. Boxes that share results are numbered one after another, and make up a group. */
#ifndef KERNELS_FORMULA_TILING_H
#define KERNELS_FORMULA_TILING_H

#include "kernels/formula/formula.h"

/* Every array in a tile's memory starts at a multiple of this. */
#define ARRAY_ALIGNMENT 256

/* Broadcasting can make hours of work from a few kilobytes, and a launch cannot be cancelled. */
#define MOST_TILE_ELEMENTS (UINT64_C(1) << 24)

typedef struct tiling {
    const formula *formula;
    uint32_t axis; /* boxes are 1 long before this axis, `step` long on it, and whole after it */
    uint64_t step;
    uint64_t tiles, tiles_per_group;
    /* A tile's memory: its inputs, its results, and then scratch space up to `bytes`. */
    uint64_t input_at[MAX_INPUTS], output_at, scratch_at, bytes;
} tiling;

typedef struct byte_range {
    uint64_t offset, length;
} byte_range;

typedef struct tile {
    box box;
    byte_range inputs[MAX_INPUTS];
    byte_range output;     /* of its group */
    uint64_t results;      /* elements in that */
    uint64_t result_bytes; /* that the device writes: the output, or partial results */
    bool opens, closes;    /* its group */
} tile;

/* The largest tiles of at most `room` bytes, or the smallest useful ones if those are larger. */
tiling tiling_make(const formula *source, uint64_t room);
tile tiling_get(const tiling *self, uint64_t index);

/* The scratch space that a kernel can use, on a box of that many bytes. */
uint64_t formula_scratch_bytes(const formula *source, uint64_t bytes);

/* On the host: adds a tile's partial results to its group's, and turns the last into output. */
void tile_merge(const formula *source, const tile *part, const void *partials, void *totals);
void tile_conclude(const formula *source, const tile *part, const void *totals, void *output);

#endif
