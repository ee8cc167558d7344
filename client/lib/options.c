/* An unknown option is an error, so that a slip or a newer caller is never silently ignored. */
#include "client/lib/options.h"

#include <string.h>

gpud_code options_check(const char *const *options, const char *const *known, gpud_error *error) {
    for (; options != NULL && options[0] != NULL; options += 2) {
        const char *const *each = known;
        while (*each != NULL && strcmp(*each, options[0]) != 0) {
            each++;
        }
        if (*each == NULL && options[1] != NULL) {
            return fail(error, GPUD_INVALID, "the option '%s' does not apply here", options[0]);
        }
    }
    return GPUD_OK;
}

const char *options_get(const char *const *options, const char *name) {
    const char *value = NULL;
    for (; options != NULL && options[0] != NULL; options += 2) {
        if (options[1] != NULL && strcmp(options[0], name) == 0) {
            value = options[1];
        }
    }
    return value;
}

gpud_code options_parse_flag(const char *name, const char *value, bool *flag, gpud_error *error) {
    *flag = value != NULL && strcmp(value, "yes") == 0;
    if (value != NULL && !*flag && strcmp(value, "no") != 0) {
        return fail(error, GPUD_INVALID, "%s is yes or no, not '%s'", name, value);
    }
    return GPUD_OK;
}

gpud_code options_parse_dtype(const char *value, gpud_dtype *dtype, gpud_error *error) {
    if (value != NULL && (*dtype = gpud_dtype_parse(value)) == GPUD_DTYPE_NONE) {
        return fail(error, GPUD_INVALID,
                    "'%s' is not an element type; use NumPy's names, such as float32 or int64",
                    value);
    }
    return GPUD_OK;
}
