/* A long table is printed in batches, so that memory does not grow with it. */
#include "client/cli/table.h"

#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "proto/text.h"

#define BATCH_ROWS 1000
#define GAP 2
#define NARROWEST 10
#define CELL_BYTES 1100

static char *format_escaped(char *out, const char *format, va_list list) PRINTF_LIKE(2, 0);

static char *format_escaped(char *out, const char *format, va_list list) {
    char raw[CELL_BYTES];
    vsnprintf(raw, sizeof raw, format, list);
    return text_escape(out, CELL_BYTES, raw, strlen(raw));
}

void print_field(const char *label, const char *format, ...) {
    char value[CELL_BYTES];
    va_list list;
    va_start(list, format);
    printf("%-11s %s\n", label, format_escaped(value, format, list));
    va_end(list);
}

static size_t character_width(uint32_t code_point) {
    static bool have_locale;
    if (code_point < 0x80) {
        return 1;
    }
    if (!have_locale) {
        have_locale = true;
        setlocale(LC_CTYPE, "C.UTF-8");
    }
    int width = wcwidth((wchar_t)code_point);
    return width >= 0 ? (size_t)width : 1;
}

/* The bytes of `text` that fit in `room` columns, and the columns that they take. */
static size_t measure(const char *text, size_t room, size_t *width) {
    size_t length = strlen(text);
    size_t at = 0;
    uint32_t code_point = 0;
    *width = 0;
    for (size_t size; (size = text_decode(text + at, length - at, &code_point)) > 0; at += size) {
        if (*width + character_width(code_point) > room) {
            break;
        }
        *width += character_width(code_point);
    }
    return at;
}

static size_t terminal_width(void) {
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : SIZE_MAX;
}

static size_t total_width(const table *self, const size_t *widths) {
    size_t total = 0;
    for (size_t i = 0; i < self->column_count; i++) {
        total += widths[i] > 0 ? widths[i] + GAP : 0;
    }
    return total - GAP;
}

/* Narrows the widest column that may shrink, by one. */
static bool shrink(const table *self, size_t *widths) {
    size_t *widest = NULL;
    for (size_t i = 0; i < self->column_count; i++) {
        if (self->columns[i].shrinks && widths[i] > (widest != NULL ? *widest : NARROWEST)) {
            widest = &widths[i];
        }
    }
    return widest != NULL && (*widest)-- > 0;
}

/* A width of 0 leaves a column out. */
static void fit(const table *self, size_t *widths) {
    size_t room = terminal_width();
    for (int keep_below = TABLE_MAX_COLUMNS; keep_below > 0; keep_below--) {
        for (size_t i = 0; i < self->column_count; i++) {
            widths[i] = self->columns[i].expendable < keep_below ? self->widths[i] : 0;
        }
        while (total_width(self, widths) > room && shrink(self, widths)) {
        }
        if (total_width(self, widths) <= room) {
            return;
        }
    }
}

static const char *colour_of(const char *state) {
    static const struct {
        const char *state, *colour;
    } colours[] = {
        {"COMPLETED", "32"},     {"RUNNING", "36"}, {"busy", "36"},
        {"PENDING", "33"},       {"FAILED", "31"},  {"TIMEOUT", "31"},
        {"OUT_OF_MEMORY", "31"}, {"down", "31"},    {"lost", "31"},
    };
    for (size_t i = 0; i < COUNT_OF(colours); i++) {
        if (strcmp(colours[i].state, state) == 0) {
            return colours[i].colour;
        }
    }
    return NULL;
}

static void print_row(const table *self, const char *const *cells, const size_t *widths,
                      bool coloured) {
    size_t owed = 0; /* spaces, held back so that no line ends in them */
    for (size_t i = 0; i < self->column_count; i++) {
        if (widths[i] == 0) {
            continue;
        }
        size_t width = 0;
        size_t bytes = measure(cells[i], widths[i], &width);
        bool cut = cells[i][bytes] != '\0';
        if (cut) {
            bytes = measure(cells[i], widths[i] - 3, &width);
            width += 3;
        }
        size_t padding = widths[i] - width;
        owed += self->columns[i].right ? padding : 0;
        const char *colour = coloured && self->columns[i].is_state ? colour_of(cells[i]) : NULL;
        if (colour != NULL) {
            printf("%*s\033[%sm%s\033[0m", (int)owed, "", colour, cells[i]);
        } else if (width > 0) {
            printf("%*s%.*s%s", (int)owed, "", (int)bytes, cells[i], cut ? "..." : "");
        }
        owed = (width > 0 ? 0 : owed) + GAP + (self->columns[i].right ? 0 : padding);
    }
    putchar('\n');
}

static void print_batch(table *self) {
    const char *titles[TABLE_MAX_COLUMNS];
    size_t widths[TABLE_MAX_COLUMNS];
    for (size_t i = 0; i < self->column_count; i++) {
        titles[i] = self->columns[i].title;
        self->widths[i] = max_u64(self->widths[i], strlen(titles[i]));
    }
    fit(self, widths);
    const char *no_colour = getenv("NO_COLOR");
    bool coloured = isatty(STDOUT_FILENO) && (no_colour == NULL || no_colour[0] == '\0');
    if (!self->started) {
        self->started = true;
        print_row(self, titles, widths, false);
    }
    for (size_t i = 0; i + self->column_count <= self->cell_count; i += self->column_count) {
        print_row(self, (const char *const *)self->cells + i, widths, coloured);
    }
    while (self->cell_count > 0) {
        free(self->cells[--self->cell_count]);
    }
}

static void *must_have(void *allocation) {
    if (allocation == NULL) {
        fputs("gpuctl: out of memory\n", stderr);
        exit(2);
    }
    return allocation;
}

void table_add(table *self, const char *format, ...) {
    char text[CELL_BYTES];
    va_list list;
    va_start(list, format);
    format_escaped(text, format, list);
    va_end(list);
    if (self->cells == NULL) {
        self->cells = (char **)must_have(calloc(BATCH_ROWS * self->column_count, sizeof(char *)));
    }
    size_t width = 0;
    size_t *widest = &self->widths[self->cell_count % self->column_count];
    measure(text, SIZE_MAX, &width);
    *widest = max_u64(*widest, width);
    self->cells[self->cell_count++] = must_have(strdup(text));
    if (self->cell_count == BATCH_ROWS * self->column_count) {
        print_batch(self);
    }
}

void table_finish(table *self) {
    print_batch(self);
    free((void *)self->cells);
    self->cells = NULL;
}
