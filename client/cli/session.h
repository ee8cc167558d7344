/* One run of gpuctl: its arguments, its connection, and how it will exit. */
#ifndef CLIENT_CLI_SESSION_H
#define CLIENT_CLI_SESSION_H

#include "client/cli/arguments.h"
#include "client/lib/gpud.h"

typedef struct session {
    arguments arguments;
    char **operands;
    size_t operand_count;
    bool json;
    gpud_client *client;
    int exit_code;
    uint64_t transfer_began, bar_drawn; /* monotonic; 0 when there is no progress bar */
} session;

const char *session_option(const session *self, option_id id);

gpud_code session_connect(session *self, gpud_error *error);
/* From here on Ctrl-C makes the library's calls return, so that files can be cleaned up, and the
 * process dies by that signal only in session_end. A second Ctrl-C kills at once. */
void session_defer_signals(const session *self);
/* Undoes that, for when there is nothing left to clean up. */
void session_restore_signals(void);
/* Frees everything, and returns the exit code. */
int session_end(session *self);

/* One line on stderr. */
PRINTF_LIKE(2, 3) void session_say(session *self, const char *format, ...);
/* Each of the array's notes. */
void session_say_notes(session *self, const gpud_array *array);
/* Prints the error, and lets it decide the exit code unless a graver one has. */
void session_report(session *self, const gpud_error *error);
void session_clear_bar(session *self);

/* Reads "17" or "job:17". */
gpud_code parse_job_id(const char *text, uint64_t *id, gpud_error *error);
/* All the operands, as ids. The list is the caller's to free, even on failure. */
gpud_code session_job_ids(const session *self, uint64_t **ids, gpud_error *error);

#endif
