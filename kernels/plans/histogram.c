/* Plans a histogram. Its edges follow numpy.histogram exactly: they are kept in the data's own
 * float type, and computed in it too unless the range was given. */
#include <stdio.h>

#include "kernels/plans/plans.h"
#include "kernels/table.h"
#include "proto/units.h"

/* The counts pass through a ring of 16 MiB, beside a tile of the data. */
#define MAX_BINS (1 << 20)

static void set_range(bin_layout *bins, double first, double last) {
    unsigned size = bins->arithmetic_bytes;
    double margin = first == last ? 0.5 : 0;
    bins->first = round_to_size(first - margin, size);
    bins->last = round_to_size(last + margin, size);
    double width = round_to_size(bins->last - bins->first, size);
    bins->step = round_to_size(width / round_to_size(bins->count, size), size);
}

static gpud_code read_range(const char *text, bin_layout *bins, gpud_error *error) {
    char copy[128];
    char *rest = copy;
    double ends[2] = {NAN, NAN};
    bool fits = snprintf(copy, sizeof copy, "%s", text) < (int)sizeof copy;
    for (size_t i = 0; fits && i < 2 && rest != NULL; i++) {
        term number;
        if (expression_parse_number(strsep(&rest, ","), &number, NULL) == GPUD_OK &&
            dtype_kind(number.dtype) != 'c') {
            ends[i] = build_cast(&(builder){0}, number, GPUD_FLOAT64).value.D;
        }
    }
    if (rest != NULL || !isfinite(ends[1] - ends[0]) || ends[0] > ends[1]) {
        return fail(error, GPUD_INVALID,
                    "--range: '%s' is not two finite numbers in order; write it like 0,1", text);
    }
    bins->arithmetic_bytes = sizeof(double);
    set_range(bins, ends[0], ends[1]);
    return GPUD_OK;
}

gpud_code plan_histogram(op_plan *plan, const op_request *request, gpud_error *error) {
    uint64_t count = 10;
    if (request->options[0] != NULL &&
        parse_count(request->options[0], 1, MAX_BINS, &count, error) != GPUD_OK) {
        return fail(error, GPUD_INVALID, "--bins: %s", error->message);
    }
    builder steps = builder_make(&plan->formula);
    term value = build_input(&steps, 0, plan->inputs[0].dtype);
    value = dtype_is_whole(value.dtype) ? build_cast(&steps, value, GPUD_FLOAT64) : value;
    bin_layout *bins = &plan->formula.bins;
    bins->count = (unsigned)count;
    bins->edge_bytes = bins->arithmetic_bytes = (unsigned char)gpud_dtype_size(value.dtype);
    plan->needs_range = request->options[1] == NULL;
    if (!plan->needs_range) {
        TRY(read_range(request->options[1], bins, error));
    }
    return plan_broadcast_formula(plan, request, &steps, (expression){value, REDUCE_HISTOGRAM},
                                  error);
}

void plan_make_survey(const op_plan *plan, op_plan *survey) {
    *survey = *plan;
    survey->output = (gpud_array_type){.dtype = GPUD_COMPLEX128};
    survey->formula.program.reduction = REDUCE_RANGE;
    survey->formula.program.result_dtype = GPUD_COMPLEX128;
}

gpud_code plan_check_bins(const op_plan *plan, gpud_error *error) {
    bin_layout bins = plan->formula.bins;
    bool has_bins = plan->is_formula && plan->formula.program.reduction == REDUCE_HISTOGRAM;
    for (unsigned i = 0; has_bins && i < bins.count; i++) {
        double width = bin_edge(bins, i + 1) - bin_edge(bins, i);
        if (!(width > 0 && isfinite(width))) {
            return fail(error, GPUD_INVALID,
                        "%s cannot hold the edges of %u bins from %g to %g; use fewer bins, or "
                        "another --range",
                        gpud_dtype_name(plan->inputs[0].dtype), bins.count, bins.first, bins.last);
        }
    }
    return GPUD_OK;
}

gpud_code plan_take_range(op_plan *plan, value_C range, gpud_error *error) {
    if (!isfinite(range.re) || !isfinite(range.im)) {
        return fail(error, GPUD_INVALID,
                    "the data holds NaN or an infinity, so it has no range; give --range LO,HI");
    }
    set_range(&plan->formula.bins, range.re, range.im);
    return plan_check_bins(plan, error);
}
