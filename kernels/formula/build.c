/* Every step's arguments are first cast to one type. A step on constants alone is done at once, and
 * one that the formula already has is not added again. */
#include "kernels/formula/build.h"

#include "kernels/formula/functions.h"
#include "proto/element.h"

builder builder_make(formula *target) {
    memset(&target->program, 0, offsetof(program, nodes));
    target->constant_count = 0;
    target->bins = (bin_layout){0};
    return (builder){.formula = target};
}

static bool has_failed(const builder *self) {
    return self->error.code != GPUD_OK;
}

/* Where to write an error, so that only the first is kept. */
static gpud_error *first_error(builder *self) {
    return has_failed(self) ? NULL : &self->error;
}

term term_whole(int64_t value) {
    return (term){GPUD_INT64, .constant = true, .weak = true, .value.S = value};
}

term term_unsigned(uint64_t value) {
    return (term){value > INT64_MAX ? GPUD_UINT64 : GPUD_INT64, .constant = true, .weak = true,
                  .value.U = value};
}

term term_real(double value) {
    return (term){GPUD_FLOAT64, .constant = true, .weak = true, .value.D = value};
}

static term add_node(builder *self, node added) {
    program *steps = &self->formula->program;
    term result = {.dtype = added.dtype};
    while (result.node < steps->node_count &&
           memcmp(&steps->nodes[result.node], &added, sizeof added) != 0) {
        result.node++;
    }
    if (result.node == MAX_NODES) {
        error_set(first_error(self), GPUD_LIMIT,
                  "the expression has over %d steps, counting casts; split it in two", MAX_NODES);
        result.node = 0;
    } else if (result.node == steps->node_count) {
        steps->nodes[steps->node_count++] = added;
    }
    return result;
}

/* Constants are a kernel's parameters, so that changing one compiles nothing. */
static uint8_t node_of(builder *self, term value) {
    formula *target = self->formula;
    if (!value.constant) {
        return value.node;
    }
    if (target->constant_count == MAX_CONSTANTS) {
        error_set(first_error(self), GPUD_LIMIT,
                  "the expression has over %d numbers; split it in two", MAX_CONSTANTS);
        return 0;
    }
    target->constants[target->constant_count] = value.value;
    return add_node(self,
                    (node){(uint16_t)target->constant_count++, NODE_CONSTANT, (uint8_t)value.dtype})
        .node;
}

term build_input(builder *self, size_t index, gpud_dtype dtype) {
    self->formula->program.input_dtypes[index] = (uint8_t)dtype;
    return add_node(self, (node){(uint16_t)index, NODE_INPUT, (uint8_t)dtype});
}

term build_index(builder *self) {
    return add_node(self, (node){0, NODE_INDEX, GPUD_UINT64});
}

/* The arguments all have one dtype. */
static term step(builder *self, const char *name, const term *arguments, size_t count,
                 gpud_dtype result) {
    int row = scalar_find(name, dtype_class(arguments[0].dtype));
    if (row < 0) {
        error_set(first_error(self), GPUD_INVALID, "%s is not defined for %s; cast to another type",
                  name, gpud_dtype_name(arguments[0].dtype));
        return (term){result, .constant = true};
    }
    const term *a = &arguments[0];
    const term *b = &arguments[count > 1];
    const term *c = &arguments[count > 2 ? 2 : 0];
    if (a->constant && b->constant && c->constant) {
        term folded = {result, .constant = true};
        scalars[row].loop(&a->value, &b->value, &c->value, &folded.value, 1);
        values_round(result, &folded.value, 1);
        return folded;
    }
    node added = {(uint16_t)row, NODE_STEP, (uint8_t)result};
    for (size_t i = 0; i < 3; i++) {
        added.arguments[i] = i < count ? node_of(self, arguments[i]) : added.arguments[0];
    }
    return add_node(self, added);
}

term build_cast(builder *self, term value, gpud_dtype dtype) {
    static const char *const to_class[] = {"to_S", "to_U", "to_F", "to_D", "to_C"};
    value.weak = false;
    if (value.dtype == dtype) {
        return value;
    }
    if (dtype == GPUD_FLOAT16 && value.dtype != GPUD_FLOAT32) { /* so that it is rounded once */
        term wide =
            value.dtype == GPUD_FLOAT64 ? value : step(self, "to_D", &value, 1, GPUD_FLOAT64);
        return step(self, "to_half", &wide, 1, dtype);
    }
    return step(self, dtype == GPUD_BOOL ? "to_bool" : to_class[dtype_class(dtype)], &value, 1,
                dtype);
}

static bool is_negative(term number) {
    return number.constant && dtype_kind(number.dtype) == 'i' && number.value.S < 0;
}

static bool overflows(builder *self, term number, gpud_dtype dtype) {
    if (!number.weak || !dtype_is_whole(number.dtype) || !dtype_is_whole(dtype)) {
        return false;
    }
    term stored = build_cast(self, number, dtype);
    return stored.value.S != number.value.S || is_negative(stored) != is_negative(number);
}

static gpud_dtype common_type(const term *terms, size_t count, bool inexact) {
    gpud_dtype strong = GPUD_DTYPE_NONE;
    gpud_dtype weak = GPUD_BOOL;
    gpud_dtype as_floats = GPUD_BOOL; /* int8 with uint8 is int16, and yet float16 holds both */
    for (const term *each = terms; each < terms + count; each++) {
        if (each->weak) {
            bool wider = weak == GPUD_BOOL || (weak == GPUD_INT64 && each->dtype == GPUD_UINT64);
            weak = wider ? each->dtype : dtype_promote_weak(weak, each->dtype);
        } else {
            strong = strong == GPUD_DTYPE_NONE ? each->dtype : dtype_promote(strong, each->dtype);
            as_floats = dtype_promote(as_floats, dtype_as_inexact(each->dtype));
        }
    }
    strong = strong == GPUD_DTYPE_NONE || dtype_is_whole(strong) ? strong : as_floats;
    gpud_dtype common = strong == GPUD_DTYPE_NONE ? weak : dtype_promote_weak(strong, weak);
    if (!inexact || !dtype_is_whole(common)) {
        return common;
    }
    return common == strong ? as_floats : dtype_as_inexact(common);
}

static term apply(builder *self, const char *name, const term *arguments, size_t count,
                  gpud_dtype takes, gpud_dtype gives) {
    term cast[3] = {0};
    for (size_t i = 0; i < count; i++) {
        if (overflows(self, arguments[i], takes)) {
            error_set(first_error(self), GPUD_INVALID,
                      "%s does not fit in %s; cast the array to a wider type first",
                      element_format(arguments[i].dtype, &arguments[i].value).text,
                      gpud_dtype_name(takes));
        }
        cast[i] = build_cast(self, arguments[i], takes);
    }
    return count > 0 ? step(self, name, cast, count, gives) : term_whole(0);
}

static term choose(builder *self, term condition, const term *choices) {
    gpud_dtype dtype = common_type(choices, 2, false);
    term arguments[] = {build_cast(self, condition, GPUD_BOOL), choices[0], choices[1]};
    return apply(self, "where", arguments, 3, dtype, dtype);
}

/* Integers compare by their values, even where no one type holds both. */
static term compare(builder *self, const char *name, const term *given) {
    term sides[] = {given[0], given[1]};
    gpud_dtype dtype = common_type(sides, 2, false);
    if (overflows(self, sides[0], dtype) || overflows(self, sides[1], dtype)) {
        sides[0].weak = sides[1].weak = false;
        dtype = common_type(sides, 2, false);
    }
    if (dtype_is_whole(dtype) || !dtype_is_whole(sides[0].dtype) ||
        !dtype_is_whole(sides[1].dtype)) {
        return apply(self, name, sides, 2, dtype, GPUD_BOOL);
    }
    bool left_signed = dtype_kind(sides[0].dtype) == 'i';
    term against_zero[] = {sides[!left_signed], term_whole(0)};
    term example[] = {term_whole(-left_signed), term_whole(-!left_signed)};
    term answers[] = {apply(self, name, example, 2, GPUD_INT64, GPUD_BOOL),
                      apply(self, name, sides, 2, GPUD_UINT64, GPUD_BOOL)};
    return choose(self, apply(self, "less", against_zero, 2, GPUD_INT64, GPUD_BOOL), answers);
}

static gpud_dtype argument_type(builder *self, const function *which, const term *arguments) {
    gpud_dtype common = common_type(arguments, which->arity, which->typing == TYPING_INEXACT);
    if (which->typing == TYPING_NOT_BOOL && common == GPUD_BOOL) {
        error_set(first_error(self), GPUD_INVALID,
                  "%s is not defined for bool; cast it, or use ^ or ~", which->name);
    }
    if (which->typing == TYPING_DIVIDE && dtype_is_whole(common)) {
        return GPUD_FLOAT64;
    }
    if (which->typing == TYPING_ROUND && common == GPUD_BOOL) {
        return GPUD_FLOAT16;
    }
    return which->typing == TYPING_NUMERIC && common == GPUD_BOOL ? GPUD_INT8 : common;
}

static term raise_to(builder *self, const term *arguments, gpud_dtype dtype) {
    term exponent =
        arguments[1].constant ? build_cast(self, arguments[1], GPUD_COMPLEX128) : (term){0};
    bool plain = exponent.constant && exponent.value.C.im == 0;
    if (plain && exponent.value.C.re == 2) {
        return apply(self, "multiply", (term[]){arguments[0], arguments[0]}, 2, dtype, dtype);
    }
    if (plain && exponent.value.C.re == 0.5) {
        return apply(self, "sqrt", arguments, 1, dtype, dtype);
    }
    if (dtype_is_whole(dtype) && is_negative(arguments[1])) {
        error_set(first_error(self), GPUD_INVALID,
                  "an integer has no negative power; write the exponent as a float, such as -1.0");
    }
    return apply(self, "power", arguments, 2, dtype, dtype);
}

/* A Python integer beyond all that the value's own type holds is no bound at all. */
static term clip(builder *self, term value, term low, term high, gpud_dtype dtype) {
    gpud_dtype own = value.dtype == GPUD_BOOL ? GPUD_INT64 : value.dtype;
    if (!overflows(self, low, own) || !is_negative(low)) {
        value = apply(self, "maximum", (term[]){value, low}, 2, dtype, dtype);
    }
    if (!overflows(self, high, own) || is_negative(high)) {
        value = apply(self, "minimum", (term[]){value, high}, 2, dtype, dtype);
    }
    return value;
}

static term call_on(builder *self, const function *which, const term *arguments, gpud_dtype dtype) {
    const char *name = which->name;
    if (strcmp(name, "power") == 0 || strcmp(name, "square") == 0) {
        return raise_to(
            self, (term[]){arguments[0], which->arity > 1 ? arguments[1] : term_whole(2)}, dtype);
    }
    if (strcmp(name, "clip") == 0) {
        return clip(self, arguments[0], arguments[1], arguments[2], dtype);
    }
    if (which->typing == TYPING_PART && dtype_kind(dtype) == 'c') {
        return build_cast(self, apply(self, name, arguments, 1, dtype, GPUD_FLOAT64),
                          dtype_as_real(dtype));
    }
    name = dtype == GPUD_BOOL && strcmp(name, "invert") == 0 ? "logical_not" : name;
    return apply(self, name, arguments, which->arity, dtype,
                 which->typing == TYPING_TEST ? GPUD_BOOL : dtype);
}

term build_call(builder *self, const function *which, const term *arguments) {
    if (which->typing == TYPING_WHERE) {
        return choose(self, arguments[0], arguments + 1);
    }
    if (which->typing == TYPING_COMPARE) {
        return compare(self, which->name, arguments);
    }
    if (which->typing == TYPING_LOGICAL) {
        term truths[] = {build_cast(self, arguments[0], GPUD_BOOL),
                         build_cast(self, arguments[which->arity - 1], GPUD_BOOL)};
        return step(self, which->name, truths, which->arity, GPUD_BOOL);
    }
    return call_on(self, which, arguments, argument_type(self, which, arguments));
}

/* Python's integers do not wrap. The same step on doubles tells whether the result's bits are its
 * true value as an int64, as a uint64, or neither, which is an error. */
static term unwrap(builder *self, const char *name, term a, term b, term result) {
    term reals[] = {build_cast(self, a, GPUD_FLOAT64), build_cast(self, b, GPUD_FLOAT64)};
    if (strcmp(name, "left_shift") == 0) {
        name = "multiply";
        reals[1].value.D = exp2(reals[1].value.D);
    }
    if (scalar_find(name, CLASS_D) < 0 || strcmp(name, "remainder") == 0) { /* it cannot wrap */
        return result.dtype == GPUD_UINT64 ? term_unsigned(result.value.U)
                                           : term_whole(result.value.S);
    }
    double estimate = step(self, name, reals, 2, GPUD_FLOAT64).value.D;
    if (fabs(estimate - (double)result.value.S) < 0x1p62) {
        return term_whole(result.value.S);
    }
    if (!(fabs(estimate - (double)result.value.U) < 0x1p62)) {
        error_set(first_error(self), GPUD_INVALID,
                  "this is no 64-bit integer; write the number out, or as a float like 1e20");
    }
    return term_unsigned(result.value.U);
}

term build_operator(builder *self, const char *name, term a, term b) {
    const function *which = function_find(name, strlen(name));
    b = which->arity > 1 ? b : a;
    if (!a.weak || !b.weak) {
        return build_call(self, which, (term[]){a, b});
    }
    bool divides = strstr(name, "divide") != NULL || strcmp(name, "remainder") == 0;
    if (divides && build_cast(self, b, GPUD_BOOL).value.S == 0) {
        error_set(first_error(self), GPUD_INVALID,
                  "this divides a number by zero; write inf or nan if you mean one");
    }
    if (strcmp(name, "power") == 0 && is_negative(b)) {
        b = term_real((double)b.value.S);
    }
    term result = build_call(self, which, (term[]){a, b});
    result.weak = result.dtype != GPUD_BOOL;
    return result.weak && dtype_is_whole(result.dtype) ? unwrap(self, name, a, b, result) : result;
}

static bool is_approximate(node step) {
    if (step.kind != NODE_STEP) {
        return false;
    }
    const scalar *row = &scalars[step.which];
    const function *which = function_find(row->name, strlen(row->name));
    bool has_root = strcmp(row->name, "abs") == 0 || strcmp(row->name, "sign") == 0 ||
                    strcmp(row->name, "sqrt") == 0;
    return which != NULL && row->takes >= CLASS_F &&
           (which->approximate || (row->takes == CLASS_C && has_root));
}

gpud_code build_finish(builder *self, term value, bool *inexact, gpud_error *error) {
    program *steps = &self->formula->program;
    uint8_t last = node_of(self, value);
    if (has_failed(self)) {
        *error = self->error;
        return error->code;
    }
    steps->node_count = (uint8_t)(last + 1); /* no later node can be needed for it */
    steps->result_dtype = (uint8_t)value.dtype;
    *inexact = false;
    for (size_t i = 0; i < steps->node_count; i++) {
        *inexact = *inexact || is_approximate(steps->nodes[i]);
    }
    return GPUD_OK;
}

void formula_make_cast(formula *self, gpud_dtype from, gpud_dtype to, uint64_t count) {
    builder steps = builder_make(self);
    build_cast(&steps, build_input(&steps, 0, from), to);
    self->program.result_dtype = (uint8_t)to;
    self->program.input_count = self->program.rank = 1;
    self->program.input_axes[0] = 1;
    self->reduce_from = self->reduce_to = 1;
    memset(self->shape, 0, sizeof self->shape);
    self->shape[0] = count;
}
