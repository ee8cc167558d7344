/* Makes anyone's bytes safe to show: the output is valid UTF-8 that cannot steer a terminal. */
#ifndef PROTO_TEXT_H
#define PROTO_TEXT_H

#include <stddef.h>
#include <stdint.h>

#include "proto/basics.h"

/* The length of the valid UTF-8 character that `text` starts with, or 0 if there is none. */
size_t text_decode(const char *text, size_t length, uint32_t *code_point);

/* Writes control characters and invalid bytes as \n or \x1b. Text that does not fit ends in "...".
 * Escaping twice changes nothing. `size` is at least 4. Returns `out`. */
char *text_escape(char *out, size_t size, const char *text, size_t length);

/* Adds to the string in `out`, as much as fits. */
PRINTF_LIKE(3, 4) void text_append(char *out, size_t size, const char *format, ...);

#endif
