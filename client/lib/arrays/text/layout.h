/* Works out where the numbers are in a text file, and how they are written. */
#ifndef CLIENT_LIB_ARRAYS_TEXT_LAYOUT_H
#define CLIENT_LIB_ARRAYS_TEXT_LAYOUT_H

#include <inttypes.h>

#include "client/lib/arrays/text/number.h"
#include "client/lib/arrays/text/options.h"

typedef struct text_layout {
    char delimiter;
    number_style style;
    uint64_t first_line, rows;         /* of the data */
    uint64_t first_column, end_column; /* a row's other cells are labels, or empty */
    bool has_index;

    /* Lines that deserve a note, or 0. */
    uint64_t header_line, header_end; /* the first and last of the header and titles */
    uint64_t empty_line;              /* the first row of only delimiters, among the data */
    uint64_t doubtful_line;           /* a number such as 1.234 between semicolons */
    uint64_t numbering_line;          /* a lone 0 that may be pandas' name for the column */
} text_layout;

/* Reads the whole file. Fails if that leaves a doubt that `options` do not settle. */
gpud_code text_layout_find(const source *file, const text_options *options, text_layout *out,
                           gpud_error *error);

/* For the file's name and a line, at the start of a message. */
#define AT_LINE "%s, line %" PRIu64 ": "

#endif
