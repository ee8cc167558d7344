/* Builds error messages. Both setters leave errno as they found it. */
#include "proto/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "proto/text.h"

void error_set(gpud_error *error, gpud_code code, const char *format, ...) {
    if (error == NULL) {
        return;
    }
    int saved = errno;
    char raw[2 * sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    text_escape(error->message, sizeof error->message, raw, strlen(raw));
    error->code = code;
    errno = saved;
}

void error_set_system(gpud_error *error, int number, const char *format, ...) {
    int saved = errno;
    char what[400];
    char why[100];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    gpud_code code = error_code_for(number);
    error_set(error, code, "%s: %s%s", what, strerror_r(number, why, sizeof why),
              code == GPUD_NO_SPACE ? "; free some space and try again" : "");
    errno = saved;
}

gpud_code error_code_for(int number) {
    if (number == ENOSPC || number == EDQUOT) {
        return GPUD_NO_SPACE;
    }
    return number == ENOMEM ? GPUD_NO_MEMORY : GPUD_IO;
}
