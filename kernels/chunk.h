/* One call of an operation's code: arrays in the device's memory, and where to run. */
#ifndef KERNELS_CHUNK_H
#define KERNELS_CHUNK_H

#include "kernels/formula/formula.h"

/* Memory is reused among users without being cleared, so the code writes every byte of `output`,
 * and reads nothing of `scratch` that it has not written. Each pointer is aligned to 256 bytes. */
typedef struct op_chunk {
    const void *inputs[MAX_INPUTS];
    void *output;
    void *scratch;
    uint64_t scratch_bytes;
    box box;                    /* for a formula, the part of it that the arrays hold */
    struct cuda_stream *stream; /* NULL on the CPU */
    /* Only compile, load libraries and make plans, so that none of that is timed as the kernel.
     * There are no arrays. */
    bool rehearsal;
} op_chunk;

#endif
