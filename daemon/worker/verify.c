/* Results must be equal, with any NaN equal to any other, unless the plan has a tolerance. That is
 * relative to the largest finite result or, for a sum, to the size that its terms add up to at
 * random: a result that cancels to nearly 0 still carries their rounding. */
#include "daemon/worker/verify.h"

#include <pthread.h>

#include "daemon/memory.h"
#include "kernels/formula/promotion.h"
#include "kernels/implementations.h"
#include "proto/element.h"
#include "proto/units.h"

#define BLOCK 1024

static double largest_finite(gpud_dtype dtype, const void *array, uint64_t count) {
    double largest = 0;
    value_C values[BLOCK];
    for (uint64_t first = 0; first < count; first += BLOCK) {
        uint64_t length = min_u64(BLOCK, count - first);
        const char *from = (const char *)array + (first * gpud_dtype_size(dtype));
        if (cpu_cast(dtype, from, GPUD_COMPLEX128, values, length, NULL) != GPUD_OK) {
            break;
        }
        for (uint64_t i = 0; i < length; i++) {
            double size = fmax(fabs(values[i].re), fabs(values[i].im));
            largest = isfinite(size) && size > largest ? size : largest;
        }
    }
    return largest;
}

typedef struct comparison {
    const op_plan *plan;
    const void *const *inputs;
    uint64_t input_bytes[MAX_INPUTS];
    const char *got, *expected;
    uint64_t first, count;
} comparison;

static double allowance(const comparison *self) {
    static const double least_normal[] = {[2] = 0x1p-14, [4] = 0x1p-126, [8] = 0x1p-1022};
    const op_plan *plan = self->plan;
    double product = 1;
    double term = 0;
    for (size_t i = 0; plan->terms > 0 && i < plan->input_count; i++) {
        gpud_dtype dtype = plan->inputs[i].dtype;
        double largest =
            largest_finite(dtype, self->inputs[i], self->input_bytes[i] / gpud_dtype_size(dtype));
        product *= largest;
        term = plan->terms_are_products ? product : fmax(term, fmax(largest, product));
    }
    bool averages = plan->is_formula && plan->formula.program.reduction == REDUCE_MEAN;
    double from_terms = term * pow((double)plan->terms, averages ? -0.5 : 0.5);
    double scale =
        fmax(largest_finite(plan->output.dtype, self->expected, self->count), from_terms);
    /* Each of a GPU's thousands of threads adds its terms one after another, as doubles. */
    double drift = (double)plan->terms * 0x1p-12 * 0x1p-53;
    return (plan->tolerance + drift) *
           fmax(scale, least_normal[gpud_dtype_size(dtype_as_real(plan->output.dtype))]);
}

static bool is_near(double a, double b, double allowed) {
    return a == b || (isnan(a) && isnan(b)) || fabs(a - b) <= allowed;
}

static bool agrees(gpud_dtype dtype, const char *got, const char *expected, double allowed) {
    scalar_value a = {0};
    scalar_value b = {0};
    values_widen(dtype, got, &a, 1);
    values_widen(dtype, expected, &b, 1);
    switch (dtype_class(dtype)) {
    case CLASS_F:
        return is_near(a.F, b.F, allowed);
    case CLASS_D:
        return is_near(a.D, b.D, allowed);
    case CLASS_C: /* libraries differ on which part of a complex result an infinity spoils */
        return (is_near(a.C.re, b.C.re, allowed) && is_near(a.C.im, b.C.im, allowed)) ||
               (allowed > 0 && !isfinite_C(a.C, a.C, a.C) && !isfinite_C(b.C, b.C, b.C));
    default:
        return a.S == b.S;
    }
}

static gpud_code compare(const comparison *self, gpud_error *error) {
    const gpud_array_type *type = &self->plan->output;
    size_t size = gpud_dtype_size(type->dtype);
    if (memcmp(self->got, self->expected, self->count * size) == 0) {
        return GPUD_OK;
    }
    double allowed = self->plan->tolerance > 0 ? allowance(self) : 0;
    for (uint64_t i = 0; i < self->count; i++) {
        const char *got = self->got + (i * size);
        const char *expected = self->expected + (i * size);
        if (!agrees(type->dtype, got, expected, allowed)) {
            return fail(error, GPUD_JOB_FAILED,
                        "verification failed: element %s is %s on the device, but %s on the CPU",
                        array_describe_index(type, self->first + i).text,
                        element_format(type->dtype, got).text,
                        element_format(type->dtype, expected).text);
        }
    }
    return GPUD_OK;
}

/* A partial result is compared as if it were the whole. */
gpud_code verify_tile(const op_plan *plan, const op_chunk *chunk, const tile *part,
                      gpud_error *error) {
    op_chunk reference = *chunk;
    char *expected = reference.output = NEW_ARRAY(char, part->result_bytes);
    char *got = NEW_ARRAY(char, part->result_bytes);
    memcpy(got, chunk->output, part->result_bytes);
    gpud_code code = cpu_run(plan, &reference, error);
    if (code == GPUD_OK && part->box.partial) {
        tile_conclude(&plan->formula, part, got, got);
        tile_conclude(&plan->formula, part, expected, expected);
    }
    comparison both = {plan,
                       chunk->inputs,
                       .got = got,
                       .expected = expected,
                       .first = part->output.offset / gpud_dtype_size(plan->output.dtype),
                       .count = part->results};
    for (size_t i = 0; i < plan->input_count; i++) {
        both.input_bytes[i] = part->inputs[i].length;
    }
    code = code == GPUD_OK ? compare(&both, error) : code;
    free(expected);
    free(got);
    return code;
}

static gpud_code download_and_compare(const op_plan *plan, const op_chunk *chunk,
                                      const backend *device, backend_stream *stream, char *memory,
                                      gpud_error *error) {
    op_chunk reference = {.box = chunk->box};
    comparison both = {plan, reference.inputs, .count = array_count(&plan->output)};
    for (size_t i = 0; i < plan->input_count; i++) {
        both.input_bytes[i] = array_bytes(&plan->inputs[i]);
        reference.inputs[i] = memory;
        TRY(device->copy(stream, memory, chunk->inputs[i], both.input_bytes[i], error));
        memory += round_up(both.input_bytes[i], ARRAY_ALIGNMENT);
    }
    both.got = memory;
    both.expected = reference.output =
        memory + round_up(array_bytes(&plan->output), ARRAY_ALIGNMENT);
    TRY(device->copy(stream, memory, chunk->output, array_bytes(&plan->output), error));
    TRY(device->finish(stream, error));
    TRY(cpu_run(plan, &reference, error));
    return compare(&both, error);
}

gpud_code verify_whole(const op_plan *plan, const op_chunk *chunk, const backend *device,
                       backend_stream *stream, uint64_t most, gpud_error *error) {
    static pthread_mutex_t one_large_at_a_time = PTHREAD_MUTEX_INITIALIZER;
    uint64_t bytes = 2 * (array_bytes(&plan->output) + ARRAY_ALIGNMENT);
    for (size_t i = 0; i < plan->input_count; i++) {
        bytes += array_bytes(&plan->inputs[i]) + ARRAY_ALIGNMENT;
    }
    if (bytes > most) {
        return fail(error, GPUD_NO_MEMORY, "--verify needs %s of the host's memory, and may use %s",
                    format_bytes(bytes).text, format_bytes(most).text);
    }
    bool large = bytes > most / 64;
    if (large) {
        pthread_mutex_lock(&one_large_at_a_time);
    }
    char *memory = malloc(bytes);
    gpud_code code = memory != NULL
                         ? download_and_compare(plan, chunk, device, stream, memory, error)
                         : fail_no_memory(error);
    device->finish(stream, NULL);
    free(memory);
    if (large) {
        pthread_mutex_unlock(&one_large_at_a_time);
    }
    return code;
}
