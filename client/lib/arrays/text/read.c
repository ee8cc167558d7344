/* The file is read twice: once for its layout, and once for its values. Whatever is left out or
 * filled in on the way gets a note. */
#include "client/lib/arrays/text/read.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/lib/arrays/text/layout.h"

#define BLOCK_BYTES (64 * KIB)

typedef struct reader {
    const source *file;
    const text_options *options;
    text_layout layout;
    gpud_array *array;
    gpud_error *error;
    scanner scanner;

    char block[BLOCK_BYTES];
    uint64_t written, held; /* bytes in the array, and in the block */
    uint64_t nan_line;      /* the first where a missing value became nan */
} reader;

static gpud_code refuse_changed(const reader *self) {
    return fail(self->error, GPUD_IO,
                "%s changed while it was being read; try again once it is whole", self->file->name);
}

static gpud_code flush(reader *self) {
    if (self->written + self->held > array_bytes(&self->array->type)) {
        return refuse_changed(self);
    }
    TRY(array_write(self->array, self->written, self->block, self->held, self->error));
    self->written += self->held;
    self->held = 0;
    return GPUD_OK;
}

/* pandas writes nan as an empty cell, under a header. Elsewhere a gap is more likely a slip. */
static gpud_code fill_gap(reader *self, const text_cell *cell, number *value) {
    const char *given = self->options->missing;
    char kind = dtype_kind(self->array->type.dtype);
    bool has_nan = kind == 'f' || kind == 'c';
    if (given == NULL && (!has_nan || (cell->text[0] == '\0' && self->layout.header_line == 0))) {
        return fail(self->error, GPUD_INVALID,
                    AT_LINE "column %" PRIu64 " has no value; fill it in, or give --missing %s",
                    self->file->name, cell->line, cell->column + 1, has_nan ? "nan" : "0");
    }
    if (given == NULL && self->nan_line == 0) {
        self->nan_line = cell->line;
    }
    const char *text = given != NULL ? given : "nan";
    if (strlen(text) > MAX_CELL_BYTES || !number_parse(text, (number_style){'.', false}, value)) {
        return fail(self->error, GPUD_INVALID,
                    "--missing takes a number, such as nan or 0, not '%s'", text);
    }
    return GPUD_OK;
}

static gpud_code put(reader *self, const text_cell *cell) {
    if (cell->column < self->layout.first_column || cell->column >= self->layout.end_column) {
        return GPUD_OK;
    }
    gpud_dtype dtype = self->array->type.dtype;
    number value;
    bool missing = number_is_missing(cell->text);
    if (missing) {
        TRY(fill_gap(self, cell, &value));
    } else if (!number_parse(cell->text, self->layout.style, &value)) {
        return fail(self->error, GPUD_INVALID,
                    AT_LINE "'%.60s' is not a plain number with a decimal %s; correct it, or give "
                            "--decimal point or comma if its thousands are grouped",
                    self->file->name, cell->line, cell->text,
                    self->layout.style.decimal == '.' ? "point" : "comma");
    }
    const char *problem = number_store(&value, dtype, self->block + self->held);
    if (problem != NULL) {
        return fail(self->error, GPUD_INVALID, AT_LINE "'%.60s' %s, so %s cannot hold it; give %s",
                    self->file->name, cell->line, missing ? self->options->missing : cell->text,
                    problem, gpud_dtype_name(dtype),
                    value.imaginary[0] != '\0' ? "--dtype complex128" : "another --dtype");
    }
    self->held += gpud_dtype_size(dtype);
    return self->held == BLOCK_BYTES ? flush(self) : GPUD_OK;
}

static gpud_code put_all(reader *self) {
    scanner_start(&self->scanner, self->file, self->layout.delimiter, self->layout.first_line - 1,
                  UINT64_MAX);
    text_cell gap = {.text = ""}; /* the next of the row's empty cells that have been put off */
    bool counts = false;          /* whether the row is known to be more than delimiters */
    for (text_cell cell; scanner_next(&self->scanner, &cell);) {
        if (cell.column == 0) {
            gap.line = cell.line;
            gap.column = 0;
            counts = cell.last || self->options->missing != NULL;
        }
        counts = counts || cell.text[0] != '\0';
        if (counts) {
            for (; gap.column < cell.column; gap.column++) {
                TRY(put(self, &gap));
            }
            TRY(put(self, &cell));
            gap.column++;
        }
    }
    TRY(scanner_check(&self->scanner, self->error));
    TRY(flush(self));
    return self->written == array_bytes(&self->array->type) ? GPUD_OK : refuse_changed(self);
}

static gpud_code add_notes(const reader *self) {
    const text_layout *layout = &self->layout;
    const char *name = self->file->name;
    const char *index = layout->has_index && !self->options->index_given
                            ? ", and the index column (--index-column no keeps it)"
                            : "";
    if (layout->header_end > layout->header_line) {
        TRY(array_add_note(self->array, self->error,
                           "%s: skipped the header on lines %" PRIu64 " to %" PRIu64 "%s", name,
                           layout->header_line, layout->header_end, index));
    } else if (layout->header_line != 0) {
        TRY(array_add_note(self->array, self->error, "%s: skipped the header on line %" PRIu64 "%s",
                           name, layout->header_line, index));
    }
    const struct {
        uint64_t line;
        const char *text;
    } notes[] = {
        {layout->numbering_line,
         "read 0 as a value; give --skip-rows if it is pandas' column name"},
        {layout->doubtful_line, "read a mark before three digits as the decimal mark; if it groups "
                                "thousands, name the other with --decimal"},
        {layout->empty_line,
         "skipped this and any later row of empty cells; --missing nan keeps them"},
        {self->nan_line, "read this and any later missing value as nan; --missing gives another"},
    };
    for (size_t i = 0; i < COUNT_OF(notes); i++) {
        if (notes[i].line != 0) {
            TRY(array_add_note(self->array, self->error, AT_LINE "%s", name, notes[i].line,
                               notes[i].text));
        }
    }
    return GPUD_OK;
}

static gpud_code read_table(reader *self, gpud_dtype dtype) {
    const text_layout *layout = &self->layout;
    TRY(text_layout_find(self->file, self->options, &self->layout, self->error));
    uint64_t columns = layout->end_column - layout->first_column;
    gpud_array_type type = {dtype, 2, {layout->rows, columns}};
    if (layout->rows <= 1 || columns == 1) {
        type = (gpud_array_type){dtype, 1, {layout->rows * columns}};
    }
    TRY(array_create_scratch(&type, self->file->name, &self->array, self->error));
    if (layout->rows == 0) {
        return array_add_note(self->array, self->error,
                              "%s has no values, so it is an empty vector", self->file->name);
    }
    TRY(put_all(self));
    return add_notes(self);
}

gpud_code text_read(const source *file, const text_options *options, gpud_dtype dtype,
                    gpud_array **out, gpud_error *error) {
    reader *self = calloc(1, sizeof *self);
    if (self == NULL) {
        return fail_no_memory(error);
    }
    self->file = file;
    self->options = options;
    self->error = error;
    gpud_code code = read_table(self, dtype);
    *out = self->array;
    free(self);
    return code;
}
