/* Each line is one write, so that the lines of several processes do not mix. */
#include "daemon/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "proto/text.h"

void log_line(const char *format, ...) {
    char raw[1024];
    char safe[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s: %s\n", program_invocation_short_name,
            text_escape(safe, sizeof safe, raw, strlen(raw)));
}
