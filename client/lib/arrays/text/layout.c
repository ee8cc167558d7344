/* The delimiter is the one that cuts the file's start into the most numbers. The data begins at the
 * first row with nothing but numbers, and everything above it is a header or a title. A row is
 * never held, only summed up, because one may be as long as the file. */
#include "client/lib/arrays/text/layout.h"

#include <stdio.h>
#include <string.h>

#include "proto/units.h"

#define SAMPLE_BYTES (64 * KIB)
#define DIGITS "0123456789"

typedef struct sighting {
    uint64_t line, column; /* the line is 0 if there has been none */
    char text[48];
} sighting;

/* How numbers are spelt. Each is the first of its kind. */
typedef struct spellings {
    sighting point, comma;             /* such as 1.5, which can only be a fraction */
    sighting point_group, comma_group; /* such as 1.234, which may be thousands */
    bool plain, point_zero;            /* such as 3, and 3.0 */
    bool not_digits, padded;           /* past the first column: such as -5, and 05 */
    char beside_groups;                /* the decimal mark of one such as 1,234.5, or 0 */
} spellings;

typedef struct row {
    uint64_t line, cells;
    uint64_t first_used, end_used;   /* round the cells that are not empty */
    uint64_t numbers, words, absent; /* absent is NA and its like */
    sighting word;                   /* the first; a label in the index column is not one */
    bool numeric_start;              /* it starts as a number does, or #DIV/0! */
    bool blank_corner;               /* its first cell is what pandas puts above an index */
    bool counts_from[2];             /* it reads 0, 1, 2... from that column on */
    spellings spelt;
} row;

typedef struct survey {
    const source *file;
    const text_options *options;
    text_layout *layout;
    scanner scanner;
    row header, suspect, first; /* each has a line of 0 if there is none */
    spellings spelt;            /* in the data after its first row */
} survey;

/* Two for each number and minus one for each word, in the rows where that comes to more than 0. */
static int64_t score_of(survey *self, char delimiter) {
    int64_t score = 0;
    int64_t in_row = 0;
    scanner_start(&self->scanner, self->file, delimiter, self->options->skip, SAMPLE_BYTES);
    for (text_cell cell; scanner_next(&self->scanner, &cell);) {
        in_row += number_is_plausible(cell.text) ? 2 : -!number_is_missing(cell.text);
        if (cell.last) {
            score += in_row > 0 ? in_row : 0;
            in_row = 0;
        }
    }
    return score;
}

static char find_delimiter(survey *self) {
    char best = '\t';
    int64_t tab_score = score_of(self, best);
    int64_t best_score = tab_score;
    /* The comma loses a tie with the first three, since it may be a decimal mark. Blanks include
     * tabs, and must do much better than tabs alone, or a cell with a space in it would be cut. */
    for (const char *each = ";|, "; *each != '\0'; each++) {
        int64_t score =
            *each == self->options->decimal && best_score > 0 ? 0 : score_of(self, *each);
        if (score > best_score && (*each != ' ' || 2 * score > 3 * tab_score)) {
            best = *each;
            best_score = score;
        }
    }
    return best;
}

static void sight(sighting *self, const text_cell *cell) {
    if (self->line == 0) {
        self->line = cell->line;
        self->column = cell->column;
        snprintf(self->text, sizeof self->text, "%s", cell->text);
    }
}

static void note_spelling(spellings *self, const text_cell *cell) {
    const char *digits = cell->text + strspn(cell->text, "+-");
    size_t whole = strspn(digits, DIGITS);
    const char *mark = strpbrk(digits, ".,");
    self->plain = self->plain || digits[whole] == '\0';
    if (cell->column > 0) {
        self->not_digits = self->not_digits || digits != cell->text || digits[whole] != '\0';
        self->padded = self->padded || (whole > 1 && digits[0] == '0');
    }
    if (mark == NULL) {
        return;
    }
    const char *other = strchr(mark, *mark == '.' ? ',' : '.');
    if (other != NULL && strpbrk(digits, "ij") == NULL) {
        self->beside_groups = *other;
    }
    bool group = mark == digits + whole && whole >= 1 && whole <= 3 && digits[0] != '0' &&
                 strspn(mark + 1, DIGITS) == 3 && mark[4] == '\0';
    if (*mark == '.') {
        self->point_zero = self->point_zero || strcmp(mark, ".0") == 0;
        sight(group ? &self->point_group : &self->point, cell);
    } else {
        sight(group ? &self->comma_group : &self->comma, cell);
    }
}

static void add_spellings(spellings *self, const spellings *later) {
    self->point = self->point.line != 0 ? self->point : later->point;
    self->comma = self->comma.line != 0 ? self->comma : later->comma;
    self->point_group = self->point_group.line != 0 ? self->point_group : later->point_group;
    self->comma_group = self->comma_group.line != 0 ? self->comma_group : later->comma_group;
    if (later->beside_groups != 0) {
        self->beside_groups = later->beside_groups;
    }
    self->plain = self->plain || later->plain;
    self->point_zero = self->point_zero || later->point_zero;
    self->not_digits = self->not_digits || later->not_digits;
    self->padded = self->padded || later->padded;
}

static bool spells(const char *text, uint64_t value) {
    uint64_t read = 0;
    return scan_count(&text, &read) && *text == '\0' && read == value;
}

static void add_cell(row *self, const text_cell *cell, bool has_index) {
    const char *text = cell->text;
    if (cell->column == 0) {
        *self = (row){.line = cell->line,
                      .counts_from = {true, true},
                      .blank_corner = text[0] == '\0' || strcmp(text, "Unnamed: 0") == 0};
    }
    self->cells++;
    for (uint64_t from = 0; from < COUNT_OF(self->counts_from) && from <= cell->column; from++) {
        self->counts_from[from] = self->counts_from[from] && spells(text, cell->column - from);
    }
    if (text[0] == '\0') {
        return;
    }
    if (self->end_used == 0) {
        self->first_used = cell->column;
        self->numeric_start = text[0] == '#' || strspn(text + strspn(text, "+-.([$'"), DIGITS) > 0;
    }
    self->end_used = cell->column + 1;
    if (has_index && cell->column == 0) {
        return;
    }
    if (number_is_plausible(text)) {
        self->numbers++;
        note_spelling(&self->spelt, cell);
    } else if (number_is_missing(text)) {
        self->absent++;
    } else {
        self->words++;
        sight(&self->word, cell);
    }
}

/* Such as ",x,y" and ",0,1". */
static bool heads_an_index(const row *self) {
    return self->blank_corner && self->cells > 1 && self->end_used == self->cells &&
           self->first_used <= 1 && (self->words > 0 || self->counts_from[1]);
}

/* Takes a row from above the data, or returns false for the first row of data. */
static bool take_preamble(survey *self, const row *next) {
    text_layout *layout = self->layout;
    bool heads_index = heads_an_index(next) && (next->words > 0 || !self->options->skip_given);
    bool pandas_nan = next->cells == 1 && self->header.line != 0; /* it writes "" */
    if (next->end_used == 0) {
        return !pandas_nan && self->options->missing == NULL;
    }
    if (next->words == 0 && !heads_index && (next->numbers + next->absent > 0 || next->cells > 1)) {
        return false;
    }
    if (heads_index || (next->numbers == 0 && !next->numeric_start)) {
        /* A line of words that is narrower than the rows above it does not make those titles. */
        if (next->cells >= self->suspect.cells) {
            self->suspect.line = 0;
        }
        layout->has_index = self->options->index_given ? self->options->index : heads_index;
    } else if (self->suspect.line == 0 || next->cells != self->suspect.cells) {
        self->suspect = *next;
    }
    self->header = *next;
    layout->header_line = layout->header_line != 0 ? layout->header_line : next->line;
    layout->header_end = next->line;
    return true;
}

/* For a row of numbers and words that is either a header or data with a fault in it. */
static gpud_code refuse_suspect(const survey *self, gpud_error *error) {
    const row *suspect = &self->suspect;
    bool labelled = suspect->word.column == 0 && suspect->cells > 1;
    return fail(error, GPUD_INVALID,
                AT_LINE "'%s' is not a number; correct it or remove its column, or give "
                        "--skip-rows %" PRIu64 " if the line is a header%s",
                self->file->name, suspect->line, suspect->word.text, suspect->line,
                labelled ? ", or --index-column yes if rows start with a label" : "");
}

static gpud_code begin_data(survey *self, const row *first, gpud_error *error) {
    const row *header = &self->header;
    const row *suspect = &self->suspect;
    bool spaced = self->layout->delimiter == ' ';
    if (suspect->line != 0 &&
        (suspect->numeric_start || (suspect->numbers > 0 && suspect->cells == first->cells))) {
        return refuse_suspect(self, error);
    }
    if (!spaced && header->words > 1 && header->cells < first->end_used) {
        return fail(error, GPUD_INVALID,
                    AT_LINE "%" PRIu64 " values under %" PRIu64 " names; give --skip-rows %" PRIu64
                            " if that is right, with --index-column yes if rows start with a label",
                    self->file->name, first->line, first->end_used, header->cells, header->line);
    }
    self->first = *first;
    self->layout->first_line = first->line;
    self->layout->first_column = UINT64_MAX;
    /* A column with a name counts even if it has no values. */
    if (header->words + header->numbers > 1 && header->cells == first->cells) {
        self->layout->first_column = header->first_used;
        self->layout->end_column = header->end_used;
    }
    return GPUD_OK;
}

static gpud_code take_data(survey *self, const row *next, gpud_error *error) {
    text_layout *layout = self->layout;
    const row *first = &self->first;
    if (next->end_used == 0 && next->cells > 1 && self->options->missing == NULL) {
        layout->empty_line = layout->empty_line != 0 ? layout->empty_line : next->line;
        return GPUD_OK;
    }
    if (next->words > 0) {
        return fail(error, GPUD_INVALID,
                    AT_LINE "'%s' is not a number; correct it, or put # before the line",
                    self->file->name, next->word.line, next->word.text);
    }
    if (next->cells < first->end_used || next->end_used > first->cells ||
        next->cells < layout->end_column) {
        bool commas = layout->delimiter == ',' && max_u64(next->cells, first->cells) == 2;
        return fail(error, GPUD_INVALID,
                    AT_LINE "%" PRIu64 " value%s, but line %" PRIu64 " has %" PRIu64
                            "; make the rows the same length, or give %s",
                    self->file->name, next->line, next->cells, next->cells == 1 ? "" : "s",
                    first->line, first->cells,
                    commas ? "--decimal comma if 1,5 is one number" : "--skip-rows for a title");
    }
    if (next->end_used > 0) {
        layout->first_column = min_u64(layout->first_column, next->first_used);
        layout->end_column = max_u64(layout->end_column, next->end_used);
    }
    if (layout->rows++ > 0) {
        add_spellings(&self->spelt, &next->spelt);
    }
    return GPUD_OK;
}

/* pandas names columns 0, 1, 2 unless told otherwise, and spells every real with a point. */
static gpud_code check_numbering(survey *self, gpud_error *error) {
    const row *first = &self->first;
    if (self->options->skip_given || self->header.line != 0 || !first->counts_from[0] ||
        self->layout->rows < 2 || self->spelt.plain || self->layout->delimiter == ' ') {
        return GPUD_OK;
    }
    if (first->cells == 1 && !self->spelt.point_zero) {
        self->layout->numbering_line = first->line;
        return GPUD_OK;
    }
    return fail(error, GPUD_INVALID,
                AT_LINE
                "counting from 0, it may be pandas' column names or data; give --skip-rows %" PRIu64
                " for names, or --skip-rows 0 for data",
                self->file->name, first->line, first->line);
}

/* One column of decimal commas looks like two of integers, but for one name, or a value like 1,05.
 */
static gpud_code check_two_columns(const survey *self, gpud_error *error) {
    const spellings *spelt = &self->spelt;
    bool integers = !spelt->not_digits && spelt->point.line == 0 && spelt->point_group.line == 0;
    if (self->layout->delimiter == ',' && self->options->delimiter == 0 && self->first.cells == 2 &&
        self->first.numbers == 2 && integers && (spelt->padded || self->header.cells == 1)) {
        return fail(error, GPUD_INVALID,
                    AT_LINE "the comma may part two columns or be a decimal mark; give "
                            "--delimiter comma or --decimal comma",
                    self->file->name, self->first.line);
    }
    return GPUD_OK;
}

static gpud_code find_style(survey *self, gpud_error *error) {
    const spellings *spelt = &self->spelt;
    text_layout *layout = self->layout;
    layout->style = (number_style){self->options->decimal, true};
    if (layout->style.decimal == 0) {
        layout->style.decimal = spelt->beside_groups;
    }
    if (layout->style.decimal != 0) {
        return GPUD_OK;
    }
    const sighting *point = spelt->point.line != 0 ? &spelt->point : &spelt->point_group;
    const sighting *comma = spelt->comma.line != 0 ? &spelt->comma : &spelt->comma_group;
    if (point->line != 0 && comma->line != 0) {
        return fail(error, GPUD_INVALID,
                    AT_LINE
                    "'%s' has a comma, but '%s' on line %" PRIu64 " has a point; use one "
                    "decimal mark, or give --decimal point or comma if the other groups thousands",
                    self->file->name, comma->line, comma->text, point->text, point->line);
    }
    if (comma->line != 0 && spelt->comma.line == 0 && layout->delimiter != ';') {
        return fail(error, GPUD_INVALID,
                    AT_LINE "'%s' may be a fraction or thousands; give --decimal comma for a "
                            "fraction, or --decimal point for thousands",
                    self->file->name, comma->line, comma->text);
    }
    if (layout->delimiter == ';' && spelt->point.line == 0 && spelt->comma.line == 0) {
        layout->doubtful_line = max_u64(point->line, comma->line);
    }
    layout->style = (number_style){comma->line != 0 ? ',' : '.', false};
    return GPUD_OK;
}

static gpud_code conclude(survey *self, gpud_error *error) {
    text_layout *layout = self->layout;
    if (layout->rows == 0 && self->suspect.line != 0) {
        return refuse_suspect(self, error);
    }
    if (layout->rows == 0 && self->header.line != 0) {
        return fail(error, GPUD_INVALID,
                    AT_LINE "'%s' is not a number, and no row of numbers follows; check the file, "
                            "or give --delimiter",
                    self->file->name, self->header.line, self->header.word.text);
    }
    if (layout->end_column == 0) { /* no cell has a value */
        layout->first_column = 0;
        layout->end_column = self->first.cells;
    }
    layout->first_column = max_u64(layout->first_column, layout->has_index && layout->rows > 0);
    TRY(check_numbering(self, error));
    spellings later = self->spelt;
    self->spelt = self->first.spelt;
    add_spellings(&self->spelt, &later);
    TRY(check_two_columns(self, error));
    return find_style(self, error);
}

gpud_code text_layout_find(const source *file, const text_options *options, text_layout *out,
                           gpud_error *error) {
    survey self = {.file = file, .options = options, .layout = out};
    *out = (text_layout){.delimiter = options->delimiter, .has_index = options->index};
    if (out->delimiter == 0) {
        out->delimiter = find_delimiter(&self);
    }
    scanner_start(&self.scanner, file, out->delimiter, options->skip, UINT64_MAX);
    row next = {0};
    for (text_cell cell; scanner_next(&self.scanner, &cell);) {
        add_cell(&next, &cell, out->has_index);
        if (cell.last && next.words > 0 && out->end_column == 0) {
            self.first.line = out->rows = 0; /* the empty rows so far were under a title */
        }
        if (!cell.last || (self.first.line == 0 && take_preamble(&self, &next))) {
            continue;
        }
        if (self.first.line == 0) {
            TRY(begin_data(&self, &next, error));
        }
        TRY(take_data(&self, &next, error));
    }
    TRY(scanner_check(&self.scanner, error));
    return conclude(&self, error);
}
