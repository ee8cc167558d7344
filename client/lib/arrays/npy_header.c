/* Reads the dictionary as other programs write it too: in any order, spacing and kind of quotes.
 * Writes version 1, padded as NumPy does so that the elements start at a multiple of 64. */
#include "client/lib/arrays/npy_header.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "proto/text.h"
#include "proto/units.h"

#define MAGIC_BYTES (sizeof NPY_MAGIC - 1)
#define LENGTH_OFFSET (MAGIC_BYTES + 2)
#define ALIGNMENT 64
#define MOST_PARSED_BYTES MIB /* only padding can lie beyond */
#define WORD_BYTES 32

typedef struct parser {
    const char *at, *name;
    npy_header *header;
    gpud_error *error;
} parser;

static bool take(parser *self, const char *token) {
    self->at += strspn(self->at, " \t\r\n");
    bool found = strncmp(self->at, token, strlen(token)) == 0;
    self->at += found ? strlen(token) : 0;
    return found;
}

static gpud_code expected(const parser *self, const char *what) {
    return fail(self->error, GPUD_INVALID,
                "%s has a damaged .npy header: expected %s at \"%.20s\"; save it again", self->name,
                what, self->at);
}

static gpud_code take_string(parser *self, char out[WORD_BYTES]) {
    take(self, "u"); /* Python 2 */
    const char *end =
        *self->at == '\'' || *self->at == '"' ? strchr(self->at + 1, *self->at) : NULL;
    if (end == NULL || end - self->at > WORD_BYTES) {
        return expected(self, "a name in quotes");
    }
    snprintf(out, WORD_BYTES, "%.*s", (int)(end - self->at - 1), self->at + 1);
    self->at = end + 1;
    return GPUD_OK;
}

static gpud_code refuse_descr(const parser *self, const char *descr, char kind) {
    static const struct {
        const char *kinds, *what;
    } known[] = {
        {"O", "an object array"},    {"SUa", "a string array"},
        {"V", "a structured array"}, {"M", "a datetime array"},
        {"m", "a timedelta array"},  {"fc", "an extended-precision array"},
    };
    const char *what = "an array of an unknown type";
    for (size_t i = 0; kind != '\0' && i < COUNT_OF(known); i++) {
        what = strchr(known[i].kinds, kind) != NULL ? known[i].what : what;
    }
    return fail(self->error, GPUD_INVALID,
                "%s is %s ('%s'), which is not supported; convert it with astype, to a type such "
                "as float64",
                self->name, what, descr);
}

static gpud_code parse_descr(parser *self) {
    if (take(self, "[") || take(self, "(")) {
        return fail(self->error, GPUD_INVALID,
                    "%s is a structured array, which is not supported; save each field as an "
                    "array of its own",
                    self->name);
    }
    char descr[WORD_BYTES] = "";
    TRY(take_string(self, descr));
    self->header->big_endian = descr[0] == '>';
    const char *code = descr + (strspn(descr, "<>|=") > 0);
    for (gpud_dtype dtype = GPUD_BOOL; dtype <= DTYPE_LAST; dtype++) {
        char own[WORD_BYTES];
        snprintf(own, sizeof own, "%c%u", dtype_kind(dtype), gpud_dtype_size(dtype));
        if (strcmp(strcmp(code, "?") == 0 ? "b1" : code, own) == 0) {
            self->header->type.dtype = dtype;
            return GPUD_OK;
        }
    }
    return refuse_descr(self, descr, code[0]);
}

static gpud_code parse_order(parser *self) {
    self->header->fortran_order = take(self, "True");
    return self->header->fortran_order || take(self, "False") ? GPUD_OK
                                                              : expected(self, "True or False");
}

static gpud_code parse_shape(parser *self) {
    gpud_array_type *type = &self->header->type;
    if (!take(self, "(")) {
        return expected(self, "a shape");
    }
    for (type->rank = 0; !take(self, ")"); type->rank++) {
        if (type->rank == GPUD_MAX_RANK || !scan_count(&self->at, &type->shape[type->rank])) {
            return expected(self, type->rank == GPUD_MAX_RANK ? "the shape's end" : "a length");
        }
        take(self, "L"); /* Python 2 */
        if (!take(self, ",") && *self->at != ')') {
            return expected(self, "a comma");
        }
    }
    return GPUD_OK;
}

static gpud_code parse_dictionary(parser *self) {
    static const struct {
        const char *name;
        gpud_code (*parse)(parser *self);
    } keys[] = {{"descr", parse_descr}, {"fortran_order", parse_order}, {"shape", parse_shape}};
    bool seen[COUNT_OF(keys)] = {false};
    if (!take(self, "{")) {
        return expected(self, "a dictionary");
    }
    while (!take(self, "}")) {
        parser before = *self;
        char name[WORD_BYTES];
        TRY(take_string(self, name));
        size_t key = 0;
        while (key < COUNT_OF(keys) && strcmp(keys[key].name, name) != 0) {
            key++;
        }
        if (key == COUNT_OF(keys) || !take(self, ":")) {
            return expected(&before, "descr, fortran_order or shape");
        }
        seen[key] = true;
        TRY(keys[key].parse(self));
        take(self, ",");
    }
    for (size_t key = 0; key < COUNT_OF(keys); key++) {
        if (!seen[key]) {
            return fail(self->error, GPUD_INVALID,
                        "%s has a damaged .npy header, with no '%s'; save it again", self->name,
                        keys[key].name);
        }
    }
    if (array_check(&self->header->type, self->error) != GPUD_OK) {
        return fail(self->error, GPUD_INVALID, "%s: %s", self->name, self->error->message);
    }
    return GPUD_OK;
}

gpud_code npy_header_read(const source *file, npy_header *out, gpud_error *error) {
    unsigned char lead[LENGTH_OFFSET + sizeof(uint32_t)] = {0};
    TRY(source_read(file, 0, lead, min_u64(sizeof lead, file->bytes), error));
    unsigned version = lead[MAGIC_BYTES];
    size_t start = LENGTH_OFFSET + (version == 1 ? sizeof(uint16_t) : sizeof(uint32_t));
    if (file->bytes > MAGIC_BYTES && (version < 1 || version > 3)) {
        return fail(
            error, GPUD_INVALID,
            "%s is .npy version %u, and only 1 to 3 are known; save it again with numpy.save",
            file->name, version);
    }
    uint64_t length = 0;
    memcpy(&length, lead + LENGTH_OFFSET, start - LENGTH_OFFSET);
    *out = (npy_header){.bytes = start + length};
    if (out->bytes > file->bytes) {
        return fail(error, GPUD_INVALID,
                    "%s is truncated: it ends inside its .npy header, after %" PRIu64
                    " bytes; copy or save it again",
                    file->name, file->bytes);
    }
    length = min_u64(length, MOST_PARSED_BYTES);
    char *text = calloc(length + 1, 1);
    if (text == NULL) {
        return fail_no_memory(error);
    }
    gpud_code code = source_read(file, start, text, length, error);
    if (code == GPUD_OK) {
        code = parse_dictionary(&(parser){text, file->name, out, error});
    }
    free(text);
    return code;
}

size_t npy_header_write(const gpud_array_type *type, char *out) {
    size_t start = LENGTH_OFFSET + sizeof(uint16_t);
    size_t room = NPY_HEADER_ROOM - start;
    char *text = out + start;
    uint32_t size = gpud_dtype_size(type->dtype);
    snprintf(text, room, "{'descr': '%c%c%u', 'fortran_order': False, 'shape': (",
             size == 1 ? '|' : '<', dtype_kind(type->dtype), size);
    for (uint32_t i = 0; i < type->rank; i++) {
        text_append(text, room, "%s%" PRIu64, i > 0 ? ", " : "", type->shape[i]);
    }
    text_append(text, room, "%s), }", type->rank == 1 ? "," : "");
    size_t used = start + strlen(text);
    size_t total = round_up(used + 1, ALIGNMENT);
    memset(out + used, ' ', total - used);
    out[total - 1] = '\n';
    memcpy(out, NPY_MAGIC "\x01", LENGTH_OFFSET); /* the string's end is the minor version */
    memcpy(out + LENGTH_OFFSET, &(uint16_t){(uint16_t)(total - start)}, sizeof(uint16_t));
    return total;
}
