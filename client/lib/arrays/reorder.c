/* The array is moved a tile at a time. A tile is long on the first axes and on the last, so that
 * both its reads and its writes are runs of about RUN_ELEMENTS, and memory does not grow with the
 * array. An array in C order is taken as a vector, for which the two orders are the same. */
#include "client/lib/arrays/reorder.h"

#include <stdlib.h>
#include <string.h>

#define RUN_ELEMENTS UINT64_C(1024)

typedef struct tiling {
    uint32_t rank;
    uint64_t size; /* of an element */
    uint64_t shape[GPUD_MAX_RANK], step[GPUD_MAX_RANK];
    uint64_t corner[GPUD_MAX_RANK], extent[GPUD_MAX_RANK], count; /* of the current tile */
    char *read, *turned;
} tiling;

/* The axis that varies `nth` fastest. */
static uint32_t axis_at(const tiling *self, bool fortran, uint32_t nth) {
    return fortran ? nth : self->rank - 1 - nth;
}

static void lengthen_runs(tiling *self, bool fortran) {
    uint64_t wanted = self->rank == 1 ? RUN_ELEMENTS * RUN_ELEMENTS : RUN_ELEMENTS;
    for (uint32_t nth = 0; nth < self->rank; nth++) {
        uint32_t axis = axis_at(self, fortran, nth);
        uint64_t taken = min_u64(self->shape[axis], wanted);
        self->step[axis] = max_u64(self->step[axis], taken);
        wanted /= max_u64(taken, 1);
    }
}

/* How many of the tile's elements lie side by side in the array. */
static uint64_t run_length(const tiling *self, bool fortran) {
    uint64_t length = 1;
    for (uint32_t nth = 0; nth < self->rank; nth++) {
        uint32_t axis = axis_at(self, fortran, nth);
        length *= self->extent[axis];
        if (self->extent[axis] < self->shape[axis]) {
            break;
        }
    }
    return length;
}

/* Where in the array the tile's element `index` lies, in bytes, with both in the same order. */
static uint64_t offset_of(const tiling *self, bool fortran, uint64_t index) {
    uint64_t offset = 0;
    uint64_t stride = self->size;
    for (uint32_t nth = 0; nth < self->rank; nth++) {
        uint32_t axis = axis_at(self, fortran, nth);
        offset += (self->corner[axis] + (index % self->extent[axis])) * stride;
        index /= self->extent[axis];
        stride *= self->shape[axis];
    }
    return offset;
}

static void turn(const tiling *self) {
    uint64_t stride[GPUD_MAX_RANK];
    uint64_t place[GPUD_MAX_RANK] = {0};
    for (uint32_t axis = 0; axis < self->rank; axis++) {
        stride[axis] = axis == 0 ? self->size : stride[axis - 1] * self->extent[axis - 1];
    }
    uint64_t from = 0;
    for (uint64_t i = 0; i < self->count; i++) {
        memcpy(self->turned + (i * self->size), self->read + from, self->size);
        for (uint32_t axis = self->rank; axis-- > 0;) {
            from += stride[axis];
            if (++place[axis] < self->extent[axis]) {
                break;
            }
            from -= stride[axis] * self->extent[axis];
            place[axis] = 0;
        }
    }
}

static void reverse_words(char *data, uint64_t bytes, uint64_t width) {
    for (char *word = data; word < data + bytes; word += width) {
        for (char *low = word, *high = word + width - 1; low < high; low++, high--) {
            char kept = *low;
            *low = *high;
            *high = kept;
        }
    }
}

static gpud_code move_tile(tiling *self, const gpud_array *from, bool big_endian, gpud_array *to,
                           gpud_error *error) {
    uint64_t size = self->size;
    self->count = 1;
    for (uint32_t axis = 0; axis < self->rank; axis++) {
        self->extent[axis] = min_u64(self->step[axis], self->shape[axis] - self->corner[axis]);
        self->count *= self->extent[axis];
    }
    for (uint64_t i = 0, run = run_length(self, true); i < self->count; i += run) {
        TRY(gpud_array_read(from, offset_of(self, true, i), self->read + (i * size), run * size,
                            error));
    }
    turn(self);
    if (big_endian) { /* a complex number's halves are swapped separately */
        reverse_words(self->turned, self->count * size,
                      dtype_kind(to->type.dtype) == 'c' ? size / 2 : size);
    }
    for (uint64_t i = 0, run = run_length(self, false); i < self->count; i += run) {
        TRY(array_write(to, offset_of(self, false, i), self->turned + (i * size), run * size,
                        error));
    }
    return GPUD_OK;
}

static bool next_tile(tiling *self) {
    for (uint32_t axis = 0; axis < self->rank; axis++) {
        self->corner[axis] += self->step[axis];
        if (self->corner[axis] < self->shape[axis]) {
            return true;
        }
        self->corner[axis] = 0;
    }
    return false;
}

gpud_code array_reorder(const gpud_array *from, bool fortran_order, bool big_endian, gpud_array *to,
                        gpud_error *error) {
    const gpud_array_type *type = &from->type;
    tiling self = {.rank = 1, .size = gpud_dtype_size(type->dtype), .shape = {array_count(type)}};
    if (fortran_order) {
        self.rank = type->rank;
        memcpy(self.shape, type->shape, sizeof self.shape);
    }
    lengthen_runs(&self, true);
    lengthen_runs(&self, false);
    uint64_t room = min_u64(array_count(type), RUN_ELEMENTS * RUN_ELEMENTS) * self.size;
    char *buffers = calloc(2, room);
    if (buffers == NULL) {
        return fail_no_memory(error);
    }
    self.read = buffers;
    self.turned = buffers + room;
    gpud_code code = GPUD_OK;
    do {
        code = move_tile(&self, from, big_endian, to, error);
    } while (code == GPUD_OK && next_tile(&self));
    free(buffers);
    return code;
}
