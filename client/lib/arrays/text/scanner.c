/* Numbers are ASCII, so UTF-8 and the 8-bit encodings need no decoding; only UTF-16 does. */
#include "client/lib/arrays/text/scanner.h"

#include <inttypes.h>
#include <string.h>

#define END (-1)
#define LOOKAHEAD 16
#define DOS_END_OF_FILE 0x1a

static void append(scanner *self, unsigned unit) {
    bool repeats_return = unit == '\n' && self->after_return;
    self->after_return = unit == '\r';
    if (repeats_return || unit == DOS_END_OF_FILE) {
        return;
    }
    if (unit < 0x80 || !self->wide) {
        self->text[self->length++] = (char)(unit == '\r' ? '\n' : unit);
        return;
    }
    if (unit < 0x800) {
        self->text[self->length++] = (char)(0xc0 | (unit >> 6));
    } else {
        self->text[self->length++] = (char)(0xe0 | (unit >> 12));
        self->text[self->length++] = (char)(0x80 | ((unit >> 6) & 0x3f));
    }
    self->text[self->length++] = (char)(0x80 | (unit & 0x3f));
}

static void refill(scanner *self) {
    unsigned char block[SCANNER_BLOCK_BYTES];
    size_t count = min_u64(sizeof block, self->end - self->offset);
    self->length -= self->at;
    memmove(self->text, self->text + self->at, self->length);
    self->at = 0;
    if (source_read(self->file, self->offset, block, count, &self->failure) != GPUD_OK) {
        self->offset = self->end;
        return;
    }
    self->offset += count;
    for (size_t i = 0; i + self->wide < count; i += 1U + self->wide) {
        unsigned high = self->wide ? block[i + !self->big_endian] : 0;
        append(self, (high << 8) | block[i + self->big_endian]);
    }
}

/* Also leaves LOOKAHEAD bytes in view, if there are that many. */
static int peek(scanner *self) {
    while (self->length - self->at < LOOKAHEAD && self->offset < self->end) {
        refill(self);
    }
    return self->at < self->length ? (unsigned char)self->text[self->at] : END;
}

static bool sees(scanner *self, const char *word) {
    size_t length = strlen(word);
    return peek(self) == (unsigned char)word[0] && self->length - self->at >= length &&
           memcmp(self->text + self->at, word, length) == 0;
}

static void advance(scanner *self, size_t count) {
    self->line += self->text[self->at] == '\n';
    self->at += count;
}

static void skip_line(scanner *self) {
    for (int next = 0; next != '\n' && (next = peek(self)) != END;) {
        advance(self, 1);
    }
}

void scanner_start(scanner *self, const source *file, char delimiter, uint64_t skip,
                   uint64_t limit) {
    memset(self, 0, offsetof(scanner, text));
    self->file = file;
    self->delimiter = delimiter;
    self->end = min_u64(file->bytes, limit);
    self->line = 1;
    unsigned char lead[2] = {1, 1};
    source_read(file, 0, lead, min_u64(sizeof lead, file->bytes), &self->failure);
    /* Without a byte order mark, UTF-16 shows in the zero half of its first character. */
    self->big_endian = (lead[0] == 0xfe && lead[1] == 0xff) || (lead[0] == 0 && lead[1] != 0);
    self->wide =
        self->big_endian || (lead[0] == 0xff && lead[1] == 0xfe) || (lead[0] != 0 && lead[1] == 0);
    while (self->line <= skip && peek(self) != END) {
        skip_line(self);
    }
}

/* The length of the blank that comes next, or 0. A byte order mark counts as one. */
static size_t blank_length(scanner *self) {
    static const char *const wide_blanks[] = {"\xef\xbb\xbf", "\xc2\xa0", "\xe2\x80\xaf",
                                              "\xe2\x80\x8b"};
    int next = peek(self);
    for (size_t i = 0; next >= 0x80 && i < COUNT_OF(wide_blanks); i++) {
        if (sees(self, wide_blanks[i])) {
            return strlen(wide_blanks[i]);
        }
    }
    return next == ' ' || (next == '\t' && self->delimiter != '\t');
}

static void skip_blanks(scanner *self) {
    for (size_t length; (length = blank_length(self)) > 0;) {
        advance(self, length);
    }
}

/* A spreadsheet's error values start with # too, and a row must not vanish for holding one. */
static bool at_line_end(scanner *self) {
    static const char *const errors[] = {"#N/A",   "#DIV/0!", "#VALUE!", "#REF!",
                                         "#NAME?", "#NUM!",   "#NULL!"};
    int next = peek(self);
    for (size_t i = 0; next == '#' && i < COUNT_OF(errors); i++) {
        if (sees(self, errors[i])) {
            return false;
        }
    }
    return next == '#' || next == '\n' || next == END;
}

/* Moves one character into the cell. `*length` counts those that did not fit too. */
static void keep(scanner *self, text_cell *cell, size_t *length) {
    size_t blank = blank_length(self);
    char next = self->text[self->at];
    if (next == '\0') {
        error_set(&self->failure, GPUD_INVALID,
                  "%s, line %" PRIu64 ": a zero byte, which text does not have; save it as UTF-8, "
                  "or give --in-format raw",
                  self->file->name, self->line);
    }
    if (blank > 0) {
        next = ' ';
    } else if (next == '\xe2' && sees(self, "\xe2\x88\x92")) { /* the typographic minus */
        next = '-';
        advance(self, 2);
    }
    advance(self, max_u64(blank, 1));
    if (*length < MAX_CELL_BYTES) {
        cell->text[*length] = next;
    }
    *length += next != ' ' || (*length > 0 && *length < MAX_CELL_BYTES);
}

/* Most cells are only digits, signs and a point, which need none of keep's care. */
static void keep_plain(scanner *self, text_cell *cell, size_t *length) {
    size_t most = min_u64(self->length - self->at, MAX_CELL_BYTES - *length);
    const char *from = self->text + self->at;
    size_t count = 0;
    while (count < most && from[count] >= '-' && from[count] <= '9') {
        count++;
    }
    memcpy(cell->text + *length, from, count);
    *length += count;
    self->at += count;
}

static void keep_quoted(scanner *self, text_cell *cell, size_t *length) {
    advance(self, 1);
    while (peek(self) != END) {
        if (sees(self, "\"")) {
            advance(self, 1);
            if (!sees(self, "\"")) {
                return;
            }
        }
        keep(self, cell, length);
    }
    error_set(&self->failure, GPUD_INVALID,
              "%s, line %" PRIu64 ": a quote is never closed; close or remove it", self->file->name,
              cell->line);
}

/* Only after a blank does # start a comment inside a cell: 1.#INF is not 1. */
static bool at_cell_end(scanner *self, bool after_blank) {
    int next = peek(self);
    if (next == '\n' || next == END || (after_blank && at_line_end(self))) {
        return true;
    }
    return self->delimiter == ' ' ? blank_length(self) > 0 : next == self->delimiter;
}

bool scanner_next(scanner *self, text_cell *cell) {
    skip_blanks(self);
    while (self->column == 0 && (at_line_end(self) || sees(self, "%") || sees(self, "//"))) {
        if (peek(self) == END) {
            return false;
        }
        skip_line(self);
        skip_blanks(self);
    }
    cell->line = self->line;
    cell->column = self->column++;
    size_t length = 0;
    if (sees(self, "\"")) {
        keep_quoted(self, cell, &length);
    } else {
        keep_plain(self, cell, &length);
    }
    for (bool after_blank = false; !at_cell_end(self, after_blank);) {
        after_blank = blank_length(self) > 0;
        keep(self, cell, &length);
    }
    if (length > MAX_CELL_BYTES) {
        length = MAX_CELL_BYTES;
        memset(cell->text + length - 3, '.', 3);
    }
    while (length > 0 && cell->text[length - 1] == ' ') {
        length--;
    }
    cell->text[length] = '\0';
    skip_blanks(self);
    cell->last = at_line_end(self);
    if (cell->last) {
        skip_line(self);
        self->column = 0;
    } else if (self->delimiter != ' ') {
        advance(self, 1);
    }
    return self->failure.code == GPUD_OK;
}

gpud_code scanner_check(const scanner *self, gpud_error *error) {
    if (self->failure.code != GPUD_OK) {
        *error = self->failure;
    }
    return self->failure.code;
}
