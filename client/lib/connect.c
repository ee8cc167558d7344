/* Finds the daemon, greets it, and finds it again after a restart. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client/lib/client.h"
#include "proto/files.h"
#include "proto/places.h"
#include "proto/units.h"

#define DEFAULT_RECONNECT_MS 60000
#define RETRY_MS 20
#define NOTE_AFTER_MS 2000
#define LOCAL_START_MS 30000

const char *gpud_version(void) {
    return GPUD_RELEASE;
}

void client_note(const gpud_client *self, const char *format, ...) {
    if (self->on_note != NULL) {
        char text[600];
        gpud_error safe;
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(text, sizeof text, format, arguments);
        va_end(arguments);
        error_set(&safe, GPUD_OK, "%s", text);
        self->on_note(safe.message, self->note_context);
    }
}

void client_disconnect(gpud_client *self) {
    channel_close(&self->channel);
    if (self->ring != NULL) {
        munmap(self->ring, self->ring_bytes);
        self->ring = NULL;
        self->ring_bytes = 0;
    }
}

gpud_code client_pause(const gpud_client *self, int milliseconds, gpud_error *error) {
    eventfd_t count = 0;
    poll(&(struct pollfd){.fd = self->interruption, .events = POLLIN}, 1, milliseconds);
    return eventfd_read(self->interruption, &count) == 0
               ? fail(error, GPUD_INTERRUPTED, "interrupted")
               : GPUD_OK;
}

static gpud_code explain_refusal(const char *path, int number, gpud_error *error) {
    if (number == ENOENT || number == ECONNREFUSED) {
        return fail(error, GPUD_UNREACHABLE,
                    "no daemon is listening on %s; start gpud, or use --local for a private one",
                    path);
    }
    error_set_system(error, number, "cannot connect to %s", path);
    error->code = number == EACCES || number == EPERM ? GPUD_DENIED : GPUD_UNREACHABLE;
    return error_never_ok(error->code);
}

static gpud_code connect_once(gpud_client *self, gpud_error *error) {
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || socket_connect(fd, self->socket_path) != 0 ||
        fcntl(fd, F_SETFL, O_NONBLOCK) != 0) {
        int number = errno;
        file_close(&fd);
        return explain_refusal(self->socket_path, number, error);
    }
    self->was_answered = true;
    channel_open(&self->channel, fd, MAX_FRAME_BYTES);
    Wire__Hello hello = WIRE__HELLO__INIT;
    hello.oldest_version = PROTOCOL_OLDEST;
    hello.newest_version = PROTOCOL_NEWEST;
    gpud_code code = client_call_once(self, REQUEST_WITH(HELLO, hello, &hello), NULL,
                                      WIRE__REPLY__BODY_WELCOME, NULL, error);
    if (code != GPUD_OK) {
        client_disconnect(self);
    }
    return code;
}

static gpud_code connect_within(gpud_client *self, uint64_t patience_ms, gpud_error *error) {
    uint64_t began = monotonic_ns();
    for (bool noted = false;;) {
        gpud_code code = connect_once(self, error);
        if (code == GPUD_UNREACHABLE && self->local) {
            code = local_start_daemon(self->socket_path, error);
            code = code == GPUD_OK ? connect_once(self, error) : code;
        }
        uint64_t waited_ms = (monotonic_ns() - began) / NS_PER_MS;
        if (code != GPUD_UNREACHABLE || waited_ms >= patience_ms) {
            return code;
        }
        if (!noted && waited_ms >= NOTE_AFTER_MS) {
            noted = true;
            client_note(self, "the daemon is away; waiting up to %s for it",
                        format_duration(patience_ms * NS_PER_MS).text);
        }
        TRY(client_pause(self, RETRY_MS, error));
    }
}

gpud_code client_reconnect(gpud_client *self, gpud_error *error) {
    client_disconnect(self);
    gpud_code code = connect_within(self, self->reconnect_timeout_ms, error);
    if (code == GPUD_UNREACHABLE) {
        return fail(error, code,
                    "the daemon on %s went away and was not back in %s; submitted jobs go on "
                    "when it is",
                    self->socket_path,
                    format_duration(self->reconnect_timeout_ms * NS_PER_MS).text);
    }
    return code;
}

static gpud_code connect_to_default(gpud_client *self, gpud_error *error) {
    TRY(path_format(self->socket_path, error, SYSTEM_SOCKET));
    gpud_code code = connect_once(self, error);
    gpud_error own_error;
    if (code == GPUD_UNREACHABLE && !self->was_answered &&
        place_user_socket(self->socket_path, NULL) == GPUD_OK &&
        access(self->socket_path, F_OK) == 0) {
        code = connect_once(self, &own_error);
        if (code != GPUD_OK) {
            *error = own_error;
        }
    }
    return code;
}

static gpud_code set_up(gpud_client *self, const char *path, gpud_error *error) {
    self->interruption = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    self->doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (self->interruption < 0 || self->doorbell < 0) {
        return fail_errno(error, "cannot make a client");
    }
    if (self->local) {
        TRY(local_find_socket(self->socket_path, error));
        return connect_within(self, LOCAL_START_MS, error);
    }
    if (path == NULL) {
        path = getenv("GPUD_SOCKET");
        if (path == NULL || path[0] == '\0') {
            return connect_to_default(self, error);
        }
    }
    TRY(path_format(self->socket_path, error, "%s", path));
    return connect_once(self, error);
}

static gpud_code create(const char *path, bool local, gpud_client **out, gpud_error *error) {
    gpud_client *self = *out = calloc(1, sizeof *self);
    if (self == NULL) {
        return fail_no_memory(error);
    }
    self->local = local;
    self->next_tag = 1;
    self->reconnect_timeout_ms = DEFAULT_RECONNECT_MS;
    channel_open(&self->channel, -1, 0);
    gpud_code code = set_up(self, path, error);
    if (code == GPUD_UNREACHABLE && self->was_answered && !local) { /* it is restarting */
        code = client_reconnect(self, error);
    }
    if (code != GPUD_OK) {
        gpud_close(self);
        *out = NULL;
    }
    return code;
}

gpud_code gpud_connect(const char *socket_path, gpud_client **out, gpud_error *error) {
    return create(socket_path, false, out, error);
}

gpud_code gpud_connect_local(gpud_client **out, gpud_error *error) {
    return create(NULL, true, out, error);
}

void gpud_close(gpud_client *client) {
    if (client != NULL) {
        client_disconnect(client);
        file_close(&client->interruption);
        file_close(&client->doorbell);
        free(client);
    }
}

void gpud_set_reconnect_timeout(gpud_client *client, uint64_t milliseconds) {
    client->reconnect_timeout_ms = milliseconds;
}

void gpud_interrupt(gpud_client *client) {
    int saved = errno;
    eventfd_write(client->interruption, 1);
    errno = saved;
}

void gpud_on_note(gpud_client *client, gpud_note_function *function, void *context) {
    client->on_note = function;
    client->note_context = context;
}

void gpud_on_progress(gpud_client *client, gpud_progress_function *function, void *context) {
    client->on_progress = function;
    client->progress_context = context;
}
