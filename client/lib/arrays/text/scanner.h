/* Cuts a text file into cells. It holds one block and one cell, however long the lines are.
 * Comments and blank lines yield nothing. */
#ifndef CLIENT_LIB_ARRAYS_TEXT_SCANNER_H
#define CLIENT_LIB_ARRAYS_TEXT_SCANNER_H

#include "client/lib/arrays/source.h"

#define MAX_CELL_BYTES 1100 /* any float64, written out in full */
#define SCANNER_BLOCK_BYTES 16384

typedef struct text_cell {
    char text[MAX_CELL_BYTES + 1]; /* without quotes or outer blanks; ends in ... if it was cut */
    uint64_t line, column;         /* from 1, and from 0 */
    bool last;                     /* in its row */
} text_cell;

typedef struct scanner {
    const source *file;
    char delimiter;
    uint64_t offset, end; /* of the bytes still to be decoded */
    bool wide, big_endian, after_return;
    uint64_t line, column;
    gpud_error failure; /* once its code is set, there are no more cells */

    size_t at, length;
    char text[2 * SCANNER_BLOCK_BYTES]; /* UTF-8 or the file's own bytes; lines end with \n */
} scanner;

/* Starts after `skip` lines, and reads no more than `limit` bytes of the file. */
void scanner_start(scanner *self, const source *file, char delimiter, uint64_t skip,
                   uint64_t limit);
/* False at the end, or on a failure. */
bool scanner_next(scanner *self, text_cell *cell);
/* The failure, if there was one. */
gpud_code scanner_check(const scanner *self, gpud_error *error);

#endif
