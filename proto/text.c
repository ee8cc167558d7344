/* UTF-8 checking and escaping, independent of the locale. */
#include "proto/text.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

size_t text_decode(const char *text, size_t length, uint32_t *code_point) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (length == 0) {
        return 0;
    }
    if (bytes[0] < 0x80) {
        *code_point = bytes[0];
        return 1;
    }
    size_t size = 0;
    while (size < 8 && (bytes[0] & (0x80U >> size))) {
        size++;
    }
    if (size < 2 || size > 4 || size > length) {
        return 0;
    }
    uint32_t value = bytes[0] & (0xffU >> (size + 1));
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80) {
            return 0;
        }
        value = (value << 6) | (bytes[i] & 0x3fU);
    }
    if (value < least[size] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff)) {
        return 0;
    }
    *code_point = value;
    return size;
}

/* C0 and C1 controls, line separators, and the marks that reverse the direction of text. */
static bool is_control(uint32_t c) {
    return c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) ||
           (c >= 0x2066 && c <= 0x2069);
}

char *text_escape(char *out, size_t size, const char *text, size_t length) {
    size_t used = 0;
    size_t cut = 0; /* the last boundary that leaves room for the dots */
    for (size_t at = 0; at < length;) {
        char piece[8] = {0};
        uint32_t c = 0;
        size_t taken = text_decode(text + at, length - at, &c);
        if (taken > 0 && !is_control(c)) {
            memcpy(piece, text + at, taken);
        } else if (taken > 0 && (c == '\n' || c == '\t')) {
            snprintf(piece, sizeof piece, "\\%c", c == '\n' ? 'n' : 't');
        } else {
            snprintf(piece, sizeof piece, "\\x%02x", (unsigned char)text[at]);
            taken = 1;
        }
        size_t piece_length = strlen(piece);
        if (used + piece_length >= size) {
            memcpy(out + cut, "...", 4);
            return out;
        }
        memcpy(out + used, piece, piece_length + 1);
        used += piece_length;
        at += taken;
        if (used + 4 <= size) {
            cut = used;
        }
    }
    out[used] = '\0';
    return out;
}

void text_append(char *out, size_t size, const char *format, ...) {
    size_t used = strlen(out);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(out + used, size - used, format, arguments);
    va_end(arguments);
}
