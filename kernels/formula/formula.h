/* A formula: typed steps over broadcast inputs, perhaps inside one reduction. Every elementwise
 * operation, reduction and histogram is one. The CPU interprets it, and the GPU runs a kernel that
 * is generated from it. It holds numbers only, never a user's text. */
#ifndef KERNELS_FORMULA_FORMULA_H
#define KERNELS_FORMULA_FORMULA_H

#include "kernels/formula/reduce.h"
#include "proto/bounds.h"
#include "proto/error.h"

#define MAX_NODES 250
#define MAX_CONSTANTS 64
/* After neighbouring axes that behave alike have been merged. */
#define MAX_AXES 16

typedef enum node_kind {
    NODE_INPUT,
    NODE_CONSTANT,
    NODE_INDEX, /* the element's place in the whole result */
    NODE_STEP,
} node_kind;

typedef struct node {
    uint16_t which; /* the input, the constant, or the row of `scalars` */
    uint8_t kind, dtype;
    uint8_t arguments[4]; /* earlier nodes; three are used */
} node;

/* All that a kernel's source depends on, with no padding, so that it can be compared as bytes. */
typedef struct program {
    uint8_t node_count; /* the last is the value */
    uint8_t input_count, rank;
    uint8_t reduction, result_dtype, unused;
    uint16_t input_axes[MAX_INPUTS];  /* a bit for each axis that it is not broadcast along */
    uint8_t input_dtypes[MAX_INPUTS]; /* 0 for one that is never read */
    node nodes[MAX_NODES];
} program;

typedef struct formula {
    program program;
    uint32_t constant_count;
    scalar_value constants[MAX_CONSTANTS];
    uint64_t shape[MAX_AXES];
    uint32_t reduce_from, reduce_to; /* the axes that are reduced; both are `rank` if none is */
    bin_layout bins;
} formula;

/* A box of a formula's space. Each input's part of it, and the result's, is one run of elements. */
typedef struct box {
    uint64_t shape[MAX_AXES];
    uint64_t first;         /* the place of its first element in the whole space, */
    uint64_t first_reduced; /* and along the reduced axes */
    bool partial;           /* its results are accumulators, to be merged with other boxes' */
} box;

/* A box as outer x reduced x inner. */
typedef struct box_extent {
    uint64_t outer, reduced, inner;
} box_extent;

box_extent formula_extent(const formula *self, const uint64_t *shape);
/* The elements in its whole space. */
uint64_t formula_count(const formula *self);
box formula_whole_box(const formula *self);
size_t program_bytes(const program *self);
value_class program_class(const program *self);
value_class dtype_class(gpud_dtype dtype);
size_t class_size(value_class of);

/* Applies one row of scalars.def to `count` values of each of three arrays. */
typedef void scalar_loop(const void *a, const void *b, const void *c, void *results, size_t count);

typedef struct scalar {
    const char *name;
    value_class takes, gives;
    scalar_loop *loop;
} scalar;

extern const scalar scalars[];
/* Its row, or -1. */
int scalar_find(const char *name, value_class takes);

/* Between arrays of stored elements and of their class's values. */
void values_widen(gpud_dtype dtype, const void *stored, void *values, size_t count);
void values_narrow(gpud_dtype dtype, const void *values, void *stored, size_t count);
/* Rounds or wraps values to what the dtype can hold. */
void values_round(gpud_dtype dtype, void *values, size_t count);

#endif
