/* Results must agree bit for bit, except that any NaN equals any other: a GPU does not keep a
 * NaN's sign and payload. */
#include "daemon/worker/verify.h"

#include <inttypes.h>

#include "daemon/memory.h"
#include "proto/array.h"
#include "proto/element.h"

static gpud_code compare(const gpud_array_type *type, const char *got, const char *expected,
                         uint64_t first, uint64_t count, gpud_error *error) {
    size_t size = gpud_dtype_size(type->dtype);
    if (memcmp(got, expected, count * size) == 0) {
        return GPUD_OK;
    }
    for (uint64_t i = 0; i < count; i++) {
        if (memcmp(got + (i * size), expected + (i * size), size) == 0) {
            continue;
        }
        /* Exact text differs for any two values but NaNs. */
        element_text device = element_format(type->dtype, got + (i * size));
        element_text cpu = element_format(type->dtype, expected + (i * size));
        if (strcmp(device.text, cpu.text) != 0) {
            return fail(error, GPUD_JOB_FAILED,
                        "verification failed: element %s is %s on the device, but %s on the CPU",
                        array_describe_index(type, first + i).text, device.text, cpu.text);
        }
    }
    return GPUD_OK;
}

gpud_code verify_chunk(const op_plan *plan, const op_chunk *chunk, uint64_t first,
                       gpud_error *error) {
    op_chunk reference = *chunk;
    reference.stream = NULL;
    for (size_t i = 0; i < plan->output_count; i++) {
        uint64_t bytes = chunk->count * gpud_dtype_size(plan->outputs[i].dtype);
        reference.outputs[i] =
            must_have(aligned_alloc(CHUNK_ALIGNMENT, round_up(bytes, CHUNK_ALIGNMENT)));
    }
    gpud_code code = cpu_run(plan, &reference, error);
    for (size_t i = 0; i < plan->output_count; i++) {
        if (code == GPUD_OK) {
            code = compare(&plan->outputs[i], chunk->outputs[i], reference.outputs[i], first,
                           chunk->count, error);
        }
        free(reference.outputs[i]);
    }
    return code;
}
