/* Everything that gpuctl writes to stderr goes through here, so that it never lands in the middle
 * of the progress bar. */
#include "client/cli/session.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "proto/text.h"
#include "proto/units.h"

#define BAR_AFTER_MS 500
#define BAR_EVERY_MS 100
#define BAR_WIDTH 24

static gpud_client *volatile client_to_interrupt;
static volatile sig_atomic_t deferred_signal;

const char *session_option(const session *self, option_id id) {
    return arguments_get(&self->arguments, id);
}

void session_clear_bar(session *self) {
    if (self->bar_drawn != 0) {
        fputs("\r\033[K", stderr);
    }
    self->transfer_began = self->bar_drawn = 0;
}

static void draw_bar(uint64_t done, uint64_t total, void *context) {
    session *self = context;
    uint64_t now = monotonic_ns();
    self->transfer_began = self->transfer_began != 0 ? self->transfer_began : now;
    uint64_t elapsed = now - self->transfer_began;
    if (done == total) {
        session_clear_bar(self);
    } else if (elapsed >= BAR_AFTER_MS * NS_PER_MS &&
               now - self->bar_drawn >= BAR_EVERY_MS * NS_PER_MS) {
        double part = (double)done / (double)total;
        char bar[BAR_WIDTH + 1] = "";
        memset(bar, '#', (size_t)(part * BAR_WIDTH));
        fprintf(stderr, "\r[%-*s] %2d%%  %s of %s  %s/s\033[K", BAR_WIDTH, bar, (int)(part * 100),
                format_bytes(done).text, format_bytes(total).text,
                format_bytes((uint64_t)((double)done * 1e9 / (double)elapsed)).text);
        self->bar_drawn = now;
    }
}

void session_say(session *self, const char *format, ...) {
    char raw[1024];
    char safe[1024];
    va_list list;
    va_start(list, format);
    vsnprintf(raw, sizeof raw, format, list);
    va_end(list);
    session_clear_bar(self);
    fflush(stdout);
    fprintf(stderr, "gpuctl: %s\n", text_escape(safe, sizeof safe, raw, strlen(raw)));
}

void session_say_notes(session *self, const gpud_array *array) {
    for (size_t i = 0; gpud_array_note(array, i) != NULL; i++) {
        session_say(self, "%s", gpud_array_note(array, i));
    }
}

static int exit_code_for(gpud_code code) {
    switch (code) {
    case GPUD_JOB_FAILED:
    case GPUD_INTERRUPTED:
        return 1;
    case GPUD_UNREACHABLE:
    case GPUD_PROTOCOL:
        return 3;
    case GPUD_DENIED:
        return 4;
    default:
        return 2;
    }
}

void session_report(session *self, const gpud_error *error) {
    if (error->code != GPUD_INTERRUPTED) {
        session_say(self, "%s", error->message);
    }
    int code = exit_code_for(error->code);
    self->exit_code = code > self->exit_code ? code : self->exit_code;
}

static void say_note(const char *note, void *context) {
    session_say(context, "%s", note);
}

gpud_code session_connect(session *self, gpud_error *error) {
    const char *socket = session_option(self, OPTION_SOCKET);
    bool local = session_option(self, OPTION_LOCAL) != NULL;
    const char *timeout = getenv("GPUD_RECONNECT_TIMEOUT");
    uint64_t timeout_ms = 0;
    if (local && socket != NULL) {
        return fail(error, GPUD_INVALID, "--local and --socket name different daemons; give one");
    }
    if (timeout != NULL && parse_duration(timeout, &timeout_ms, error) != GPUD_OK) {
        return fail(error, GPUD_INVALID, "GPUD_RECONNECT_TIMEOUT: %s", error->message);
    }
    TRY(local ? gpud_connect_local(&self->client, error)
              : gpud_connect(socket, &self->client, error));
    if (timeout != NULL) {
        gpud_set_reconnect_timeout(self->client, timeout_ms);
    }
    gpud_on_note(self->client, say_note, self);
    if (isatty(STDERR_FILENO)) {
        gpud_on_progress(self->client, draw_bar, self);
    }
    return GPUD_OK;
}

static void on_signal(int number) {
    deferred_signal = number;
    if (client_to_interrupt != NULL) {
        // NOLINTNEXTLINE(bugprone-signal-handler): it is documented as safe here
        gpud_interrupt(client_to_interrupt);
    }
}

/* Leaves alone a signal that the caller's shell has us ignore. */
static void handle_signals_with(void (*handler)(int)) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) {
            action = (struct sigaction){.sa_handler = handler, .sa_flags = (int)SA_RESETHAND};
            sigaction(numbers[i], &action, NULL);
        }
    }
}

void session_defer_signals(const session *self) {
    client_to_interrupt = self->client;
    handle_signals_with(on_signal);
}

void session_restore_signals(void) {
    handle_signals_with(SIG_DFL);
}

int session_end(session *self) {
    session_clear_bar(self);
    client_to_interrupt = NULL;
    gpud_close(self->client);
    arguments_clear(&self->arguments);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        session_report(self, &(gpud_error){GPUD_IO, "cannot write standard output"});
    }
    if (deferred_signal != 0) {
        raise(deferred_signal); /* so that a shell's loop stops too */
    }
    return self->exit_code;
}

gpud_code parse_job_id(const char *text, uint64_t *id, gpud_error *error) {
    const char *digits = strncmp(text, "job:", 4) == 0 ? text + 4 : text;
    if (parse_count(digits, 0, INT64_MAX, id, NULL) != GPUD_OK) {
        return fail(error, GPUD_INVALID, "'%s' is not a job's id; 'submit' prints one, such as 17",
                    text);
    }
    return GPUD_OK;
}

gpud_code session_job_ids(const session *self, uint64_t **ids, gpud_error *error) {
    *ids = calloc(self->operand_count + 1, sizeof **ids);
    if (*ids == NULL) {
        return fail_no_memory(error);
    }
    for (size_t i = 0; i < self->operand_count; i++) {
        TRY(parse_job_id(self->operands[i], &(*ids)[i], error));
    }
    return GPUD_OK;
}
