/* Looks up operations, and checks requests against them. The daemon and its workers plan with
 * the same code, so they always agree about a job's arrays. */
#ifndef KERNELS_TABLE_H
#define KERNELS_TABLE_H

#include "kernels/op.h"
#include "proto/message.h"

size_t op_count(void);
const op *op_at(size_t index);
size_t op_input_count(const op *row);
size_t op_option_count(const op *row);
bool op_takes(const op *row, gpud_dtype dtype);

/* `request` is untrusted, and may be NULL. */
gpud_code op_make_plan(const Wire__Operation *request, op_plan *plan, gpud_error *error);

/* Enough tiles in flight to hide reads, copies and kernels behind the writes. */
#define PIPELINE_BYTES (16 * MIB)

typedef struct plan_memory {
    uint64_t whole;  /* with all its arrays on the device at once; UINT64_MAX if it may not */
    uint64_t least;  /* it cannot run in less */
    uint64_t wanted; /* it runs no faster in more */
    bool prefers_whole;
} plan_memory;

plan_memory plan_measure(const op_plan *plan);

/* For a histogram that `needs_range`: the plan of the first pass, whose result is a complex128, and
 * what to do with that. */
void plan_make_survey(const op_plan *plan, op_plan *survey);
gpud_code plan_take_range(op_plan *plan, value_C range, gpud_error *error);
/* Too slow for the daemon, so a worker calls it. */
gpud_code plan_check_bins(const op_plan *plan, gpud_error *error);

#endif
