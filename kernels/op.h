/* What an operation is to the rest of gpud: a row that describes it, a plan that a request is
 * checked into, and a function on each backend that computes one chunk of a plan. */
#ifndef KERNELS_OP_H
#define KERNELS_OP_H

#include <stddef.h>

#include "proto/bounds.h"
#include "proto/gpud_types.h"

#ifdef __cplusplus
extern "C" {
#endif

#define DTYPE_BIT(dtype) (1U << (dtype))

typedef struct op_plan op_plan;

typedef struct op {
    const char *name;
    const char *summary;
    const char *example;
    const char *inputs[MAX_INPUTS]; /* their names; unused entries are NULL */
    uint32_t dtypes;                /* DTYPE_BITs of those that it takes */
    /* Given the inputs, checks that they agree and fills in the outputs. */
    gpud_code (*plan)(op_plan *plan, gpud_error *error);
} op;

struct op_plan {
    const op *op;
    size_t op_index; /* its row in ops.def */
    size_t input_count, output_count;
    gpud_array_type inputs[MAX_INPUTS];
    gpud_array_type outputs[MAX_OUTPUTS];
    char labels[MAX_INPUTS][MAX_LABEL_BYTES + 1]; /* what messages call the inputs */
};

/* The same run of elements in every array, each aligned to CHUNK_ALIGNMENT. */
typedef struct op_chunk {
    const void *inputs[MAX_INPUTS];
    void *outputs[MAX_OUTPUTS];
    uint64_t count;
    void *stream; /* a cudaStream_t, or NULL on the CPU */
} op_chunk;

#define CHUNK_ALIGNMENT 256

/* Writes every byte of the chunk's outputs: buffers are reused among users without clearing. */
typedef gpud_code op_function(const op_plan *plan, const op_chunk *chunk, gpud_error *error);

/* Each runs the plan's row on its backend. The CUDA one returns once the work is queued. */
op_function cpu_run, cuda_run;

#ifdef __cplusplus
}
#endif

#endif
