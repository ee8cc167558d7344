/* What can be read off a formula. */
#include "kernels/formula/formula.h"

box_extent formula_extent(const formula *self, const uint64_t *shape) {
    box_extent extent = {1, 1, 1};
    for (uint32_t axis = 0; axis < self->program.rank; axis++) {
        uint64_t *part = axis < self->reduce_to ? &extent.reduced : &extent.inner;
        *(axis < self->reduce_from ? &extent.outer : part) *= shape[axis];
    }
    return extent;
}

uint64_t formula_count(const formula *self) {
    box_extent extent = formula_extent(self, self->shape);
    return extent.outer * extent.reduced * extent.inner;
}

box formula_whole_box(const formula *self) {
    box whole = {0};
    memcpy(whole.shape, self->shape, sizeof whole.shape);
    return whole;
}

size_t program_bytes(const program *self) {
    return offsetof(program, nodes) + (self->node_count * sizeof(node));
}

value_class program_class(const program *self) {
    return dtype_class(self->nodes[self->node_count - 1].dtype);
}

value_class dtype_class(gpud_dtype dtype) {
#define CLASS_OF(name, suffix, stored, class, ...) [GPUD_##suffix] = CLASS_##class,
    static const value_class classes[] = {EACH_DTYPE(CLASS_OF)};
    return classes[dtype];
}

size_t class_size(value_class of) {
    static const size_t sizes[] = {8, 8, sizeof(float), sizeof(double), sizeof(value_C)};
    return sizes[of];
}
