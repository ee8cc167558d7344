/* A box that is 1 long on the axes before some axis, and whole on those after it, covers a single
 * run of every C-order array in the formula, broadcast or not. So a tile needs one transfer each.
 */
#include "kernels/formula/tiling.h"

#define LEAST_TILE_ELEMENTS 256
#define MOST_SCRATCH_BYTES (8 * MIB)

static bool is_reduced(const formula *source, uint32_t axis) {
    return axis >= source->reduce_from && axis < source->reduce_to;
}

static unsigned axes_where_reduced_is(const formula *source, bool reduced) {
    unsigned axes = 0;
    for (uint32_t axis = 0; axis < source->program.rank; axis++) {
        axes |= (unsigned)(is_reduced(source, axis) == reduced) << axis;
    }
    return axes;
}

/* In elements, the run that a box covers of an array that has only those axes. */
static byte_range run_of(const formula *source, unsigned axes, const uint64_t *corner,
                         const uint64_t *shape) {
    byte_range run = {0, 1};
    for (uint32_t axis = 0; axis < source->program.rank; axis++) {
        if (axes & (1U << axis)) {
            run.offset = (run.offset * source->shape[axis]) + corner[axis];
            run.length *= shape[axis];
        }
    }
    return run;
}

static byte_range in_bytes(byte_range run, gpud_dtype dtype) {
    return (byte_range){run.offset * gpud_dtype_size(dtype), run.length * gpud_dtype_size(dtype)};
}

static uint64_t places_along(const tiling *self, uint32_t axis) {
    uint64_t length = self->formula->shape[axis];
    return axis == self->axis ? divide_up(length, self->step) : length;
}

/* Reads the index as digits, with those of the reduced axes changing fastest. */
static void find_box(const tiling *self, uint64_t index, uint64_t *corner, uint64_t *shape) {
    const formula *source = self->formula;
    memcpy(shape, source->shape, sizeof source->shape);
    for (int reduced = 1; reduced >= 0; reduced--) {
        for (uint32_t axis = self->axis + 1; axis-- > 0;) {
            uint64_t places = max_u64(places_along(self, axis), 1);
            uint64_t step = axis == self->axis ? self->step : 1;
            if (is_reduced(source, axis) == reduced) {
                corner[axis] = index % places * step;
                shape[axis] = min_u64(step, source->shape[axis] - corner[axis]);
                index /= places;
            }
        }
    }
}

tile tiling_get(const tiling *self, uint64_t index) {
    const formula *source = self->formula;
    const program *steps = &source->program;
    uint64_t corner[MAX_AXES] = {0};
    tile part = {.box.partial = self->tiles_per_group > 1};
    const uint64_t *shape = part.box.shape;
    find_box(self, index, corner, part.box.shape);
    part.box.first = run_of(source, ~0U, corner, shape).offset;
    part.box.first_reduced =
        run_of(source, axes_where_reduced_is(source, true), corner, shape).offset;
    for (size_t i = 0; i < steps->input_count; i++) {
        part.inputs[i] =
            in_bytes(run_of(source, steps->input_axes[i], corner, shape), steps->input_dtypes[i]);
    }
    bool counting = steps->reduction == REDUCE_HISTOGRAM;
    byte_range results = counting
                             ? (byte_range){0, source->bins.count}
                             : run_of(source, axes_where_reduced_is(source, false), corner, shape);
    part.results = results.length;
    part.output = in_bytes(results, steps->result_dtype);
    part.result_bytes =
        part.box.partial && !counting ? part.results * sizeof(accumulator) : part.output.length;
    part.opens = index % self->tiles_per_group == 0;
    part.closes = (index + 1) % self->tiles_per_group == 0;
    return part;
}

uint64_t formula_scratch_bytes(const formula *source, uint64_t bytes) {
    reduction kind = source->program.reduction;
    return kind == REDUCE_NONE
               ? 0
               : round_up(min_u64((bytes / 16) + 1, MOST_SCRATCH_BYTES), ARRAY_ALIGNMENT);
}

static tiling cut(const formula *source, uint32_t axis, uint64_t step) {
    tiling self = {.formula = source, .axis = axis, .step = step, .tiles = 1, .tiles_per_group = 1};
    for (uint32_t each = 0; each <= axis; each++) {
        self.tiles *= places_along(&self, each);
        self.tiles_per_group *=
            is_reduced(source, each) ? max_u64(places_along(&self, each), 1) : 1;
    }
    tile first = tiling_get(&self, 0);
    for (size_t i = 0; i < source->program.input_count; i++) {
        self.input_at[i] = self.bytes;
        self.bytes += round_up(first.inputs[i].length, ARRAY_ALIGNMENT);
    }
    self.output_at = self.bytes;
    self.scratch_at = self.output_at + round_up(max_u64(first.result_bytes, 1), ARRAY_ALIGNMENT);
    self.bytes = self.scratch_at + formula_scratch_bytes(source, self.output_at);
    return self;
}

/* Steps are powers of two, which keeps reads and writes aligned. */
tiling tiling_make(const formula *source, uint64_t room) {
    uint32_t axis = source->program.rank - 1U;
    tiling whole = cut(source, 0, max_u64(source->shape[0], 1));
    if ((whole.bytes <= room && formula_count(source) <= MOST_TILE_ELEMENTS) || whole.tiles == 0) {
        return whole;
    }
    tiling best = cut(source, axis, 1);
    for (uint64_t step = 2, inner = 1;; step *= 2) {
        if (step >= source->shape[axis] && axis > 0) {
            inner *= source->shape[axis--];
            step = 1;
        }
        tiling larger = cut(source, axis, step);
        if (inner * step > (larger.bytes > room ? LEAST_TILE_ELEMENTS : MOST_TILE_ELEMENTS)) {
            return best;
        }
        best = larger;
        if (best.tiles <= 1) {
            return best;
        }
    }
}

void tile_merge(const formula *source, const tile *part, const void *partials, void *totals) {
    reduction kind = source->program.reduction;
    value_class of = program_class(&source->program);
    if (part->opens) {
        memcpy(totals, partials, part->result_bytes);
        return;
    }
    for (uint64_t i = 0; i < part->results; i++) {
        if (kind == REDUCE_HISTOGRAM) {
            ((uint64_t *)totals)[i] += ((const uint64_t *)partials)[i];
        } else {
            accumulator *total = (accumulator *)totals + i;
            *total = accumulator_merge(kind, of, *total, ((const accumulator *)partials)[i]);
        }
    }
}

void tile_conclude(const formula *source, const tile *part, const void *totals, void *output) {
    const program *steps = &source->program;
    if (steps->reduction == REDUCE_HISTOGRAM) {
        memmove(output, totals, part->result_bytes);
        return;
    }
    uint64_t count = formula_extent(source, source->shape).reduced;
    size_t size = gpud_dtype_size(steps->result_dtype);
    for (uint64_t i = 0; i < part->results; i++) {
        scalar_value value = accumulator_result(steps->reduction, dtype_class(steps->result_dtype),
                                                ((const accumulator *)totals)[i], count);
        values_narrow(steps->result_dtype, &value, (char *)output + (i * size), 1);
    }
}
