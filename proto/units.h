/* Counts, sizes and durations as people write and read them. */
#ifndef PROTO_UNITS_H
#define PROTO_UNITS_H

#include <stdbool.h>

#include "proto/error.h"

/* Reads decimal digits and moves past them. False if there are none, or they overflow. */
bool scan_count(const char **text, uint64_t *value);

gpud_code parse_count(const char *text, uint64_t least, uint64_t most, uint64_t *value,
                      gpud_error *error);
/* "512M", "1.5G", "2TiB": powers of 1024. Only 0 may go without a unit. */
gpud_code parse_bytes(const char *text, uint64_t *bytes, gpud_error *error);
/* "250ms", "90s", "30m", "2h", "7d". Only 0 may go without a unit. */
gpud_code parse_duration(const char *text, uint64_t *milliseconds, gpud_error *error);

typedef struct unit_text {
    char text[24];
} unit_text;

unit_text format_bytes(uint64_t bytes);
unit_text format_duration(uint64_t nanoseconds);

#endif
