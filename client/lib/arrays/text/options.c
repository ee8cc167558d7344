/* A mark is given by name or as itself, since most of them need quoting in a shell. */
#include "client/lib/arrays/text/options.h"

#include <string.h>

#include "client/lib/options.h"
#include "proto/units.h"

/* Gives 0 for NULL, and false for a mark that is not among `allowed`. */
static bool parse_mark(const char *text, const char *allowed, char *mark) {
    static const struct {
        const char *name;
        char mark;
    } names[] = {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"\\t", '\t'},
                 {"space", ' '}, {"bar", '|'},       {"point", '.'}};
    *mark = 0;
    for (size_t i = 0; text != NULL && i < COUNT_OF(names); i++) {
        if (strcmp(text, names[i].name) == 0 || (text[0] == names[i].mark && text[1] == '\0')) {
            *mark = names[i].mark;
        }
    }
    return text == NULL || (*mark != 0 && strchr(allowed, *mark) != NULL);
}

gpud_code text_options_read(const char *const *options, text_options *out, gpud_error *error) {
    const char *delimiter = options_get(options, "delimiter");
    const char *decimal = options_get(options, "decimal");
    const char *skip = options_get(options, "skip-rows");
    const char *index = options_get(options, "index-column");
    *out = (text_options){.skip_given = skip != NULL,
                          .index_given = index != NULL,
                          .missing = options_get(options, "missing")};
    if (!parse_mark(delimiter, ",;\t |", &out->delimiter)) {
        return fail(error, GPUD_INVALID,
                    "'%s' is not a delimiter; use comma, semicolon, tab, space or bar", delimiter);
    }
    if (!parse_mark(decimal, ".,", &out->decimal)) {
        return fail(error, GPUD_INVALID, "'%s' is not a decimal mark; use point or comma", decimal);
    }
    if (skip != NULL && parse_count(skip, 0, INT64_MAX, &out->skip, NULL) != GPUD_OK) {
        return fail(error, GPUD_INVALID, "--skip-rows takes a count of lines, not '%s'", skip);
    }
    return options_parse_flag("--index-column", index, &out->index, error);
}
