/* The planners that ops.def names, and what they share. */
#ifndef KERNELS_PLANS_PLANS_H
#define KERNELS_PLANS_PLANS_H

#include "kernels/formula/parse.h"
#include "kernels/op.h"

op_planner plan_add, plan_saxpy, plan_eval, plan_copy, plan_random, plan_arange;
op_planner plan_reduction, plan_histogram;
op_planner plan_dot, plan_matmul;
op_planner plan_cumsum, plan_sort, plan_transpose, plan_fft;

/* space.c */

/* The shape that arrays broadcast to. `shapes` are those of the plan's inputs, or parts of them. */
gpud_code broadcast(const op_plan *plan, const op_request *request, const gpud_array_type *shapes,
                    gpud_array_type *space, gpud_error *error);

/* A space with its axes of length 1 dropped, and neighbours that behave alike merged. */
typedef struct merged_space {
    uint32_t rank;
    uint64_t shape[MAX_AXES];
    uint16_t axes[MAX_INPUTS];
    uint32_t reduce_from, reduce_to;
} merged_space;

/* Axes `from` to before `to` are the reduced ones. */
gpud_code merge_axes(const gpud_array_type *space, const gpud_array_type *shapes, size_t count,
                     uint32_t from, uint32_t to, merged_space *out, gpud_error *error);

/* Completes the plan of `parsed` over `space`, to which `shapes` broadcast. */
gpud_code plan_formula(op_plan *plan, builder *steps, expression parsed,
                       const gpud_array_type *space, const gpud_array_type *shapes,
                       gpud_error *error);
/* The same, over the plan's own inputs. */
gpud_code plan_broadcast_formula(op_plan *plan, const op_request *request, builder *steps,
                                 expression parsed, gpud_error *error);

/* `roundings` times the relative error of one rounding to `dtype`; 0 for integers. */
double tolerance_of(gpud_dtype dtype, double roundings);

#endif
