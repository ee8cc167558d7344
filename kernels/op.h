/* What an operation is to the rest of gpud: a row that describes it, a plan that a request is
 * checked into, and a function on each backend that carries out a plan. */
#ifndef KERNELS_OP_H
#define KERNELS_OP_H

#include "kernels/chunk.h"

#define MAX_OP_OPTIONS 4

typedef struct op_plan op_plan;

typedef struct op_option {
    const char *name, *value, *summary;
    bool required;
    bool positional; /* on a command line, it is the first word after the operation */
} op_option;

/* A request's words, for its planner. */
typedef struct op_request {
    const char *options[MAX_OP_OPTIONS]; /* in the row's order; NULL if not given */
    const char *labels[MAX_INPUTS];      /* what messages call the inputs */
    const char *names[MAX_INPUTS];       /* of named inputs */
} op_request;

/* Given the inputs' types, checks the request and fills in the rest of the plan. */
typedef gpud_code op_planner(op_plan *plan, const op_request *request, gpud_error *error);

typedef struct op {
    const char *name;
    const char *summary;
    const char *example;
    const char *inputs[MAX_INPUTS]; /* their names; unused entries are NULL */
    bool named_inputs;              /* instead, any number, named by the request */
    bool real_only;
    op_option options[MAX_OP_OPTIONS];
    op_planner *plan;
    int variant; /* tells apart rows that share a planner */
} op;

/* `batches` products of rows x depth by depth x columns. */
typedef struct matmul_plan {
    uint64_t rows, depth, columns;
    uint32_t batch_rank;
    uint64_t batch_shape[MAX_AXES];
    uint16_t batch_axes[2]; /* as a program's input_axes */
    bool tf32;
} matmul_plan;

struct op_plan {
    const op *op;
    size_t op_index; /* its row in ops.def */
    size_t input_count;
    gpud_array_type inputs[MAX_INPUTS];
    gpud_array_type output;

    /* A formula can run in tiles. Anything else needs its whole arrays on the device at once. */
    bool is_formula;
    bool needs_range; /* a histogram, whose bins wait for a first pass over the data */
    uint64_t scratch_bytes;

    /* For --verify: backends may differ by this much of the values' scale. 0 is not at all. */
    double tolerance;
    uint64_t terms; /* summed into each result */
    bool terms_are_products;

    union {
        formula formula;
        matmul_plan matmul;
    };
};

typedef gpud_code op_function(const op_plan *plan, const op_chunk *chunk, gpud_error *error);

/* Each runs the plan on its backend. The CUDA one returns once the work is queued. */
op_function cpu_run, cuda_run;

#endif
