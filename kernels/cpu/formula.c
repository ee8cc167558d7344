/* Interprets a formula a block of elements at a time, so that each step is a tight loop over values
 * that are still in the cache. */
#include <stdlib.h>

#include "kernels/cpu/running_sum.h"
#include "kernels/formula/build.h"
#include "kernels/implementations.h"

#define BLOCK 512

typedef scalar_value block[BLOCK]; /* room for a block of any class, packed */

typedef struct interpreter {
    const formula *formula;
    const op_chunk *chunk;
    block *registers; /* one for each node, and a spare */
} interpreter;

/* Copies a broadcast input's elements, walking the box like an odometer. */
static void gather(const interpreter *self, size_t input, uint64_t first, size_t count, char *out) {
    const program *steps = &self->formula->program;
    const uint64_t *shape = self->chunk->box.shape;
    size_t size = gpud_dtype_size(steps->input_dtypes[input]);
    uint64_t place[MAX_AXES];
    uint64_t strides[MAX_AXES];
    uint64_t offset = 0;
    uint64_t stride = size;
    for (uint32_t axis = steps->rank; axis-- > 0; first /= shape[axis]) {
        bool present = (steps->input_axes[input] >> axis) & 1U;
        place[axis] = first % shape[axis];
        strides[axis] = present ? stride : 0;
        offset += place[axis] * strides[axis];
        stride *= present ? shape[axis] : 1;
    }
    for (size_t i = 0; i < count; i++) {
        memcpy(out + (i * size), (const char *)self->chunk->inputs[input] + offset, size);
        for (uint32_t axis = steps->rank; axis-- > 0;) {
            offset += strides[axis];
            if (++place[axis] < shape[axis]) {
                break;
            }
            offset -= place[axis] * strides[axis];
            place[axis] = 0;
        }
    }
}

static void load(const interpreter *self, node input, uint64_t first, size_t count, void *values) {
    const program *steps = &self->formula->program;
    const char *stored = (const char *)self->registers[steps->node_count];
    if (steps->input_axes[input.which] == (1U << steps->rank) - 1) {
        stored =
            (const char *)self->chunk->inputs[input.which] + (first * gpud_dtype_size(input.dtype));
    } else {
        gather(self, input.which, first, count, (char *)self->registers[steps->node_count]);
    }
    values_widen(input.dtype, stored, values, count);
}

static void fill_constants(const interpreter *self, size_t count) {
    const program *steps = &self->formula->program;
    for (size_t n = 0; n < steps->node_count; n++) {
        size_t size = class_size(dtype_class(steps->nodes[n].dtype));
        for (size_t i = 0; steps->nodes[n].kind == NODE_CONSTANT && i < count; i++) {
            memcpy((char *)self->registers[n] + (i * size),
                   &self->formula->constants[steps->nodes[n].which], size);
        }
    }
}

/* The values of `count` elements of the box, from `first`. */
static const void *evaluate(const interpreter *self, uint64_t first, size_t count) {
    const program *steps = &self->formula->program;
    block *registers = self->registers;
    for (size_t n = 0; n < steps->node_count; n++) {
        node each = steps->nodes[n];
        void *values = registers[n];
        if (each.kind == NODE_INPUT) {
            load(self, each, first, count, values);
        } else if (each.kind == NODE_STEP) {
            scalars[each.which].loop(registers[each.arguments[0]], registers[each.arguments[1]],
                                     registers[each.arguments[2]], values, count);
            values_round(each.dtype, values, count);
        }
        for (size_t i = 0; each.kind == NODE_INDEX && i < count; i++) {
            ((value_U *)values)[i] = self->chunk->box.first + first + i;
        }
    }
    return registers[steps->node_count - 1];
}

static scalar_value value_at(const void *values, value_class of, size_t index) {
    scalar_value value = {0};
    if (of == CLASS_C) {
        value.C = ((const value_C *)values)[index];
    } else if (of == CLASS_F) {
        value.F = ((const float *)values)[index];
    } else {
        memcpy(&value, (const char *)values + (8 * index), 8);
    }
    return value;
}

static void map(const interpreter *self, uint64_t total) {
    gpud_dtype dtype = self->formula->program.result_dtype;
    for (uint64_t first = 0; first < total; first += BLOCK) {
        size_t count = min_u64(BLOCK, total - first);
        values_narrow(dtype, evaluate(self, first, count),
                      (char *)self->chunk->output + (first * gpud_dtype_size(dtype)), count);
    }
}

static void count_in_bins(const interpreter *self, uint64_t total) {
    bin_layout bins = self->formula->bins;
    value_class of = program_class(&self->formula->program);
    uint64_t *counts = memset(self->chunk->output, 0, bins.count * sizeof(uint64_t));
    double low = bin_edge(bins, 0);
    double high = bin_edge(bins, bins.count);
    for (uint64_t first = 0; first < total; first += BLOCK) {
        size_t count = min_u64(BLOCK, total - first);
        const void *values = evaluate(self, first, count);
        for (size_t i = 0; i < count; i++) {
            double x = of == CLASS_F ? ((const float *)values)[i] : ((const double *)values)[i];
            if (x >= low && x <= high) {
                unsigned bin =
                    (unsigned)fmin((x - low) / (high - low) * bins.count, bins.count - 1);
#define EDGE(index) bin_edge(bins, index)
                SETTLE_BIN(bin, x, bins.count, EDGE);
                counts[bin]++;
            }
        }
    }
}

static void store_result(const interpreter *self, uint64_t index, accumulator total,
                         uint64_t terms) {
    const program *steps = &self->formula->program;
    if (self->chunk->box.partial) {
        ((accumulator *)self->chunk->output)[index] = total;
        return;
    }
    scalar_value value =
        accumulator_result(steps->reduction, dtype_class(steps->result_dtype), total, terms);
    values_narrow(steps->result_dtype, &value,
                  (char *)self->chunk->output + (index * gpud_dtype_size(steps->result_dtype)), 1);
}

/* Reduces `width` neighbouring results of one outer place. */
static void reduce_strip(const interpreter *self, box_extent extent, uint64_t outer,
                         uint64_t column, size_t width) {
    reduction kind = self->formula->program.reduction;
    value_class of = program_class(&self->formula->program);
    bool sums_reals = (kind == REDUCE_SUM || kind == REDUCE_MEAN) && of >= CLASS_F;
    uint64_t rows_at_once = width == extent.inner ? BLOCK / width : 1;
    accumulator totals[BLOCK];
    running_sum real[BLOCK];
    running_sum imaginary[BLOCK];
    for (size_t i = 0; i < width; i++) {
        totals[i] = accumulator_empty(kind, of);
        real[i] = imaginary[i] = (running_sum){0};
    }
    for (uint64_t row = 0; row < extent.reduced;) {
        uint64_t rows = min_u64(rows_at_once, extent.reduced - row);
        uint64_t first = (((outer * extent.reduced) + row) * extent.inner) + column;
        const void *values = evaluate(self, first, rows * width);
        for (size_t at = 0; at < rows * width; row++) {
            value_S index = (value_S)self->chunk->box.first_reduced + (value_S)row;
            for (size_t i = 0; i < width; i++, at++) {
                accumulator one = accumulator_of(kind, of, value_at(values, of, at), index);
                if (sums_reals) {
                    running_sum_add(&real[i], one.re);
                    running_sum_add(&imaginary[i], one.im);
                } else {
                    totals[i] = accumulator_merge(kind, of, totals[i], one);
                }
            }
        }
    }
    for (size_t i = 0; i < width; i++) {
        accumulator sum = {0, running_sum_total(real[i]), running_sum_total(imaginary[i]), 0};
        store_result(self, (outer * extent.inner) + column + i, sums_reals ? sum : totals[i],
                     extent.reduced);
    }
}

static gpud_code interpret(const formula *source, const op_chunk *chunk, gpud_error *error) {
    interpreter self = {source, chunk, calloc(source->program.node_count + 1U, sizeof(block))};
    if (self.registers == NULL) {
        return fail_no_memory(error);
    }
    box_extent extent = formula_extent(source, chunk->box.shape);
    uint64_t total = extent.outer * extent.reduced * extent.inner;
    fill_constants(&self, min_u64(BLOCK, total));
    if (source->program.reduction == REDUCE_NONE) {
        map(&self, total);
    } else if (source->program.reduction == REDUCE_HISTOGRAM) {
        count_in_bins(&self, total);
    } else {
        for (uint64_t outer = 0; outer < extent.outer; outer++) {
            for (uint64_t column = 0; column < extent.inner; column += BLOCK) {
                reduce_strip(&self, extent, outer, column, min_u64(BLOCK, extent.inner - column));
            }
        }
    }
    free((void *)self.registers);
    return GPUD_OK;
}

gpud_code cpu_formula(const op_plan *plan, const op_chunk *chunk, gpud_error *error) {
    return interpret(&plan->formula, chunk, error);
}

gpud_code cpu_cast(gpud_dtype from, const void *source, gpud_dtype to, void *target, uint64_t count,
                   gpud_error *error) {
    formula cast;
    formula_make_cast(&cast, from, to, count);
    return interpret(&cast, &(op_chunk){{source}, target, .box = formula_whole_box(&cast)}, error);
}
