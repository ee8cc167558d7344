/* Precedence climbing, which builds each step as soon as its arguments are read. Errors stick in
 * the builder; `blamed` remembers where the first one was. */
#include "kernels/formula/parse.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "proto/units.h"

typedef struct parser {
    builder *steps;
    const char *at, *blamed;
    const variable *variables;
    size_t variable_count;
    int depth;
} parser;

typedef struct word {
    const char *text;
    size_t length;
} word;

enum {
    COMPARISON = 1,
    UNARY = 8,
    POWER = 9
};

/* Longer spellings come before their prefixes. */
static const struct {
    const char *symbol, *function;
    int precedence;
} operators[] = {
    {"**", "power", POWER},   {"//", "floor_divide", 7}, {"<<", "left_shift", 5},
    {">>", "right_shift", 5}, {"<=", "less_equal", 1},   {">=", "greater_equal", 1},
    {"==", "equal", 1},       {"!=", "not_equal", 1},    {"<", "less", 1},
    {">", "greater", 1},      {"|", "bitwise_or", 2},    {"^", "bitwise_xor", 3},
    {"&", "bitwise_and", 4},  {"+", "add", 6},           {"-", "subtract", 6},
    {"*", "multiply", 7},     {"/", "divide", 7},        {"%", "remainder", 7},
};

static bool has_failed(const parser *self) {
    return self->steps->error.code != GPUD_OK;
}

/* Puts any new error of the builder's at `place`. */
static term blame(parser *self, const char *place, term value) {
    if (has_failed(self) && self->blamed == NULL) {
        self->blamed = place;
    }
    return value;
}

PRINTF_LIKE(3, 4) static term complain(parser *self, const char *place, const char *format, ...) {
    if (!has_failed(self)) {
        char text[256];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(text, sizeof text, format, arguments);
        va_end(arguments);
        error_set(&self->steps->error, GPUD_INVALID, "%s", text);
    }
    return blame(self, place, term_whole(0));
}

static char peek(parser *self) {
    self->at += strspn(self->at, " \t\r\n");
    return *self->at;
}

static bool take(parser *self, char wanted) {
    bool found = peek(self) == wanted;
    self->at += found;
    return found;
}

static bool is(word name, const char *text) {
    return strlen(text) == name.length && memcmp(name.text, text, name.length) == 0;
}

static word take_word(parser *self) {
    peek(self);
    self->at += strncmp(self->at, "np.", 3) == 0 ? 3 : 0;
    word name = {self->at, 0};
    while (isalnum((unsigned char)*self->at) || *self->at == '_') {
        self->at++;
        name.length++;
    }
    return name;
}

static void complain_of_next(parser *self, const char *expected) {
    peek(self);
    const char *place = self->at;
    word name = take_word(self);
    if (is(name, "and") || is(name, "or") || is(name, "if")) {
        complain(self, place, "arrays have no '%.*s'; use &, | or where(...)", (int)name.length,
                 name.text);
    } else {
        complain(self, place, "expected %s", expected);
    }
}

static void expect_closing(parser *self) {
    if (!take(self, ')')) {
        complain_of_next(self, "an operator or ')'");
    }
}

static reduction find_reduction(word name) {
    static const char *const names[] = {
        [REDUCE_SUM] = "sum", [REDUCE_MEAN] = "mean",     [REDUCE_MIN] = "min",
        [REDUCE_MAX] = "max", [REDUCE_ARGMIN] = "argmin", [REDUCE_ARGMAX] = "argmax"};
    for (reduction kind = REDUCE_SUM; kind <= REDUCE_ARGMAX; kind++) {
        if (is(name, names[kind])) {
            return kind;
        }
    }
    return REDUCE_NONE;
}

/* The daemon and its workers never leave the C locale, so strtod reads a point. */
static term parse_number(parser *self) {
    const char *start = self->at;
    char *end = NULL;
    double real = strtod(start, &end);
    size_t length = (size_t)(end - start);
    self->at = end + (*end == 'j');
    if (length == 0 || strspn(start, "0123456789.eE+-") < length ||
        isalnum((unsigned char)*self->at) || *self->at == '.' || *self->at == '_') {
        return complain(self, start, "expected a decimal number, such as 2, 0.5, 1e-3 or 2j");
    }
    if (*end == 'j') {
        return (term){GPUD_COMPLEX128, .constant = true, .weak = true, .value.C = {0, real}};
    }
    uint64_t whole = 0;
    if (strspn(start, "0123456789") < length) {
        return term_real(real);
    }
    return scan_count(&(const char *){start}, &whole)
               ? term_unsigned(whole)
               : complain(self, start, "this is no 64-bit integer; write it as a float like 1e20");
}

static term parse_name(parser *self, word name) {
    static const struct {
        const char *name;
        double value;
    } reals[] = {{"pi", M_PI}, {"e", M_E}, {"inf", INFINITY}, {"nan", NAN}};
    for (size_t i = 0; i < self->variable_count; i++) {
        if (is(name, self->variables[i].name)) {
            return blame(self, name.text, build_input(self->steps, i, self->variables[i].dtype));
        }
    }
    for (size_t i = 0; i < COUNT_OF(reals); i++) {
        if (is(name, reals[i].name)) {
            return term_real(reals[i].value);
        }
    }
    if (is(name, "True") || is(name, "False")) {
        return (term){GPUD_BOOL, .constant = true, .value.S = is(name, "True")};
    }
    int length = (int)min_u64(name.length, 40);
    return complain(self, name.text, "there is no input '%.*s'; add %.*s=FILE", length, name.text,
                    length, name.text);
}

// NOLINTBEGIN(misc-no-recursion): at most MAX_EXPRESSION_DEPTH deep
static term parse_above(parser *self, int precedence);

static term parse_call(parser *self, word name) {
    char spelled[41];
    snprintf(spelled, sizeof spelled, "%.*s", (int)name.length, name.text);
    const function *which = function_find(name.text, name.length);
    gpud_dtype cast = gpud_dtype_parse(spelled);
    if (find_reduction(name) != REDUCE_NONE) {
        return complain(self, name.text, "%s can only be around the whole expression", spelled);
    }
    if (which == NULL && cast == GPUD_DTYPE_NONE) {
        return complain(self, name.text, "there is no function '%s'", spelled);
    }
    size_t arity = which != NULL ? function_arity(which) : 1;
    term arguments[3] = {0};
    size_t count = 0;
    do {
        arguments[count++] = parse_above(self, 0);
    } while (count < arity && take(self, ','));
    if (peek(self) == (count < arity ? ')' : ',')) {
        complain(self, name.text, "%s takes %zu argument%s", spelled, arity, arity > 1 ? "s" : "");
    } else if (count < arity) {
        complain_of_next(self, "an operator or ','");
    }
    expect_closing(self);
    if (has_failed(self)) {
        return arguments[0];
    }
    return blame(self, name.text,
                 which != NULL ? build_call(self->steps, which, arguments)
                               : build_cast(self->steps, arguments[0], cast));
}

static term parse_operand(parser *self) {
    char next = peek(self);
    const char *place = self->at;
    if (take(self, '-') || take(self, '~') || take(self, '+')) {
        term value = parse_above(self, UNARY);
        const char *sign = next == '-' ? "negative" : "positive";
        return blame(self, place,
                     build_operator(self->steps, next == '~' ? "invert" : sign, value, value));
    }
    if (take(self, '(')) {
        term value = parse_above(self, 0);
        expect_closing(self);
        return value;
    }
    if (isdigit((unsigned char)next) || next == '.') {
        return parse_number(self);
    }
    word name = take_word(self);
    if (name.length == 0) {
        return complain(self, place, "expected a name, a number or '('");
    }
    return take(self, '(') ? parse_call(self, name) : parse_name(self, name);
}

/* Reads operators that bind more tightly than `precedence`. */
static term parse_above(parser *self, int precedence) {
    if (++self->depth > MAX_EXPRESSION_DEPTH || has_failed(self)) {
        return complain(self, self->at, "it is nested over %d deep", MAX_EXPRESSION_DEPTH);
    }
    term left = parse_operand(self);
    for (bool compared = false; !has_failed(self) && peek(self) != '\0';) {
        const char *place = self->at;
        size_t i = 0;
        while (i < COUNT_OF(operators) &&
               strncmp(place, operators[i].symbol, strlen(operators[i].symbol)) != 0) {
            i++;
        }
        if (i == COUNT_OF(operators) || operators[i].precedence <= precedence) {
            break;
        }
        int level = operators[i].precedence;
        if (compared && level == COMPARISON) {
            complain(self, place, "comparisons do not chain; write (a < b) & (b < c)");
        }
        compared = level == COMPARISON;
        self->at += strlen(operators[i].symbol);
        term right = parse_above(self, level == POWER ? UNARY : level);
        left = blame(self, place, build_operator(self->steps, operators[i].function, left, right));
    }
    self->depth--;
    return left;
}
// NOLINTEND(misc-no-recursion)

static void parse_axis(parser *self, expression *out) {
    peek(self);
    const char *place = self->at;
    if (!is(take_word(self), "axis") || !take(self, '=')) {
        self->at = place;
    }
    term axis = parse_above(self, 0);
    if (!axis.weak || axis.dtype != GPUD_INT64) {
        complain(self, place,
                 "expected an axis, such as axis=0; minimum and maximum take two arrays");
    }
    out->has_axis = true;
    out->axis = axis.value.S;
}

static void parse_whole(parser *self, expression *out) {
    const char *start = self->at;
    *out = (expression){.reduction = find_reduction(take_word(self))};
    if (out->reduction == REDUCE_NONE || !take(self, '(')) {
        out->reduction = REDUCE_NONE;
        self->at = start;
    }
    out->value = parse_above(self, 0);
    if (out->reduction != REDUCE_NONE) {
        if (take(self, ',')) {
            parse_axis(self, out);
        }
        expect_closing(self);
    }
    if (peek(self) != '\0') {
        complain_of_next(self, out->reduction != REDUCE_NONE
                                   ? "the end: a reduction can only be around the whole expression"
                                   : "an operator");
    }
}

gpud_code expression_parse(builder *steps, const char *text, const variable *variables,
                           size_t count, expression *out, gpud_error *error) {
    parser self = {.steps = steps, .at = text, .variables = variables, .variable_count = count};
    parse_whole(&self, out);
    if (!has_failed(&self)) {
        return GPUD_OK;
    }
    const char *place = self.blamed != NULL ? self.blamed : self.at;
    char excerpt[40] = "the end";
    if (*place != '\0') {
        snprintf(excerpt, sizeof excerpt, "'%.20s%s'", place, strlen(place) > 20 ? "..." : "");
    }
    return fail(error, steps->error.code, "the expression, column %td, at %s: %s", place - text + 1,
                excerpt, steps->error.message);
}

gpud_code expression_parse_number(const char *text, term *out, gpud_error *error) {
    formula unused;
    builder steps = builder_make(&unused);
    expression parsed;
    if (expression_parse(&steps, text, NULL, 0, &parsed, NULL) != GPUD_OK ||
        parsed.reduction != REDUCE_NONE || !parsed.value.constant) {
        return fail(error, GPUD_INVALID, "'%s' is not a number", text);
    }
    *out = parsed.value;
    return GPUD_OK;
}
