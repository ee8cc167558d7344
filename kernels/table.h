/* Looks up operations, and checks requests against them. The daemon and its workers plan with
 * the same code, so they always agree about a job's arrays. */
#ifndef KERNELS_TABLE_H
#define KERNELS_TABLE_H

#include "kernels/op.h"
#include "proto/message.h"

size_t op_count(void);
const op *op_at(size_t index);
size_t op_input_count(const op *row);

/* `request` is untrusted, and may be NULL. */
gpud_code op_make_plan(const Wire__Operation *request, op_plan *plan, gpud_error *error);

/* Bytes of one element of every input and output together. */
uint64_t plan_element_bytes(const op_plan *plan);
uint64_t plan_element_count(const op_plan *plan);

/* The device memory below which a plan cannot run, and above which it runs no faster. */
uint64_t plan_memory_least(const op_plan *plan);
uint64_t plan_memory_wanted(const op_plan *plan);

/* Chunks are whole multiples of this many elements, which keeps every array aligned. */
#define CHUNK_GRAIN CHUNK_ALIGNMENT
/* Enough chunks in flight to hide reads, copies and kernels behind the writes. */
#define PIPELINE_BYTES (16 * MIB)

#endif
