/* Elements that are already little-endian and in C order stay where they are. Others are copied. */
#include "client/lib/arrays/npy.h"

#include <inttypes.h>

#include "client/lib/arrays/npy_header.h"
#include "client/lib/arrays/reorder.h"

static gpud_code check_length(const source *file, const npy_header *header, gpud_error *error) {
    uint64_t present = file->bytes - header->bytes;
    uint64_t needed = array_bytes(&header->type);
    if (present == needed) {
        return GPUD_OK;
    }
    return fail(error, GPUD_INVALID,
                "%s is %s: %s takes %" PRIu64 " bytes, but %" PRIu64 " follow its header; %s",
                file->name, present < needed ? "truncated" : "too long",
                array_describe(&header->type).text, needed, present,
                present < needed ? "copy or save it again" : "save one array to a file");
}

/* With one axis of any length, the two orders are the same. */
static bool order_matters(const gpud_array_type *type) {
    uint32_t long_axes = 0;
    for (uint32_t i = 0; i < type->rank; i++) {
        long_axes += type->shape[i] > 1;
    }
    return long_axes > 1;
}

gpud_code npy_read(const source *file, gpud_array **out, gpud_error *error) {
    npy_header header;
    TRY(npy_header_read(file, &header, error));
    TRY(check_length(file, &header, error));
    const gpud_array_type *type = &header.type;
    bool transposed = header.fortran_order && order_matters(type);
    bool swapped = header.big_endian && gpud_dtype_size(type->dtype) > 1;
    if (array_count(type) == 0 || (!transposed && !swapped)) {
        return source_view(file, type, file->name, header.bytes, out, error);
    }
    gpud_array *stored = NULL;
    TRY(array_create_scratch(type, file->name, out, error));
    TRY(source_view(file, type, file->name, header.bytes, &stored, error));
    gpud_code code = array_reorder(stored, transposed, swapped, *out, error);
    gpud_array_free(stored);
    return code;
}
