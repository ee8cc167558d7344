/* Text on stdout that people read: tables that fit the terminal, and lists of fields. Everything
 * is escaped on its way in. */
#ifndef CLIENT_CLI_TABLE_H
#define CLIENT_CLI_TABLE_H

#include <stdbool.h>
#include <stddef.h>

#include "proto/basics.h"

#define TABLE_MAX_COLUMNS 12

typedef struct column {
    const char *title;
    bool right;     /* aligned to the right */
    bool shrinks;   /* cut short if the terminal is narrow */
    bool is_state;  /* coloured by its value */
    int expendable; /* if cutting is not enough, the highest above 0 is left out first */
} column;

/* Set the first two fields, and leave the rest zero. */
typedef struct table {
    const column *columns;
    size_t column_count;
    char **cells;
    size_t cell_count;
    size_t widths[TABLE_MAX_COLUMNS];
    bool started;
} table;

/* Adds the next cell, row by row. */
PRINTF_LIKE(2, 3) void table_add(table *self, const char *format, ...);
/* Prints what is left, and frees it. */
void table_finish(table *self);

/* One line: a label and its value. */
PRINTF_LIKE(2, 3) void print_field(const char *label, const char *format, ...);

#endif
