/* The one error convention: a function returns a gpud_code, and on failure fills a gpud_error
 * with that code and one line that gives the cause, the value at fault and what to do. */
#ifndef PROTO_ERROR_H
#define PROTO_ERROR_H

#include "proto/basics.h"
#include "proto/gpud_types.h"

/* Escapes control characters, so that a user's text is safe to include. `error` may be NULL, and
 * its old message may be among the arguments. */
PRINTF_LIKE(3, 4) void error_set(gpud_error *error, gpud_code code, const char *format, ...);

/* Adds ": " and the text of `number`, an errno value, and picks the code from it. */
PRINTF_LIKE(3, 4) void error_set_system(gpud_error *error, int number, const char *format, ...);
gpud_code error_code_for(int number);

static inline gpud_code error_never_ok(gpud_code code) {
    return code == GPUD_OK ? GPUD_IO : code;
}

/* These are macros so that a static analyser can see that they never yield GPUD_OK. */
#define fail(error, code, ...) (error_set(error, code, __VA_ARGS__), error_never_ok(code))
#define fail_errno(error, ...)                                                                     \
    (error_set_system(error, errno, __VA_ARGS__), error_never_ok(error_code_for(errno)))
#define fail_no_memory(error) fail(error, GPUD_NO_MEMORY, "out of memory")

/* Returns from the calling function if `call` fails. Only for where nothing needs cleaning up. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        gpud_code tried = (call);                                                                  \
        if (tried != GPUD_OK) {                                                                    \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

#endif
