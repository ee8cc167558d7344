/* The library's side of a gpud_client: the connection, and requests over it. */
#ifndef CLIENT_LIB_CLIENT_H
#define CLIENT_LIB_CLIENT_H

#include <limits.h>

#include "client/lib/mover.h"
#include "proto/channel.h"

#define RING_ID 1

struct gpud_client {
    char socket_path[PATH_MAX];
    bool local;
    bool was_answered; /* something has been listening there */
    channel channel;   /* its socket is -1 while there is no connection */
    uint64_t next_tag;
    uint64_t reconnect_timeout_ms;
    int interruption, doorbell; /* eventfds */

    char *ring; /* attached to this connection, or NULL */
    uint64_t ring_bytes;

    gpud_note_function *on_note;
    gpud_progress_function *on_progress;
    void *note_context, *progress_context;
};

#define REQUEST_WITH(kind, field, value)                                                           \
    ((Wire__Request){.base = PROTOBUF_C_MESSAGE_INIT(&wire__request__descriptor),                  \
                     .body_case = WIRE__REQUEST__BODY_##kind,                                      \
                     .field = (value)})

/* connect.c */
PRINTF_LIKE(2, 3) void client_note(const gpud_client *self, const char *format, ...);
void client_disconnect(gpud_client *self);
/* Connects again, waiting up to the reconnect timeout for the daemon to be there. */
gpud_code client_reconnect(gpud_client *self, gpud_error *error);
/* Sleeps, unless interrupted. */
gpud_code client_pause(const gpud_client *self, int milliseconds, gpud_error *error);

/* local.c: where the private daemon lives, and starting it. Another that is already there, or on
 * its way out, is GPUD_UNREACHABLE. */
gpud_code local_find_socket(char *path, gpud_error *error);
gpud_code local_start_daemon(const char *socket_path, gpud_error *error);

/* exchange.c: sends requests together, and gathers each one's final reply, which may be an error
 * and is the caller's to free. `fd` goes with the first request, whose transfers `arrays` serves.
 * A failure drops the connection. */
gpud_code client_exchange(gpud_client *self, Wire__Request *requests, size_t count, int fd,
                          cargo *arrays, Wire__Reply **replies, gpud_error *error);
/* Turns a reply that is not of the expected kind into an error. */
gpud_code reply_check(const Wire__Reply *reply, Wire__Reply__BodyCase expected, gpud_error *error);

/* calls.c: one request, with a ring if `arrays` needs one. `reply` may be NULL. */
gpud_code client_call_once(gpud_client *self, Wire__Request request, cargo *arrays,
                           Wire__Reply__BodyCase expected, Wire__Reply **reply, gpud_error *error);
/* The same, again after each loss of the daemon. Only for requests that are harmless to repeat. */
gpud_code client_call(gpud_client *self, Wire__Request request, cargo *arrays,
                      Wire__Reply__BodyCase expected, Wire__Reply **reply, gpud_error *error);

#endif
