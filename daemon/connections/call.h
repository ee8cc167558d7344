/* One request, from its arrival to its final reply.
 *
 * A call outlives its connection: whoever holds one must end it with call_reply or call_fail,
 * which send nothing once the client has gone. */
#ifndef DAEMON_CONNECTIONS_CALL_H
#define DAEMON_CONNECTIONS_CALL_H

#include "daemon/connections/connection.h"
#include "proto/message.h"

typedef struct call call;
typedef TAILQ_HEAD(call_list, call) call_list;

struct call {
    server *server;
    connection *connection; /* NULL once the client has gone */
    user *user;
    bool admin;
    Wire__Request *request;
    size_t request_bytes;
    TAILQ_ENTRY(call) link;

    /* The stored arrays that its operation reads, held until the call ends. See inputs.h. */
    struct blob *stored[MAX_INPUTS];
    size_t inputs_bound;
    void (*when_bound)(call *self);

    /* For the holder. */
    void *context;
    void (*on_abandon)(call *self);
    void (*on_transfer_done)(call *self, const Wire__TransferDone *done);
    TAILQ_ENTRY(call) waiting;
};

#define REPLY_WITH(kind, field, value)                                                             \
    ((Wire__Reply){.base = PROTOBUF_C_MESSAGE_INIT(&wire__reply__descriptor),                      \
                   .body_case = WIRE__REPLY__BODY_##kind,                                          \
                   .field = (value)})

/* Takes over `request`. */
call *call_create(connection *from, Wire__Request *request, size_t request_bytes);
/* For the connection. */
void call_abandon(call *self);
void call_take_transfer_done(connection *from, uint64_t tag, const Wire__TransferDone *done);

/* A reply that is not the last. */
void call_send(call *self, Wire__Reply reply);

/* These end the call, and free it. */
void call_reply(call *self, Wire__Reply reply);
void call_fail(call *self, const gpud_error *error);
PRINTF_LIKE(3, 4) void call_refuse(call *self, gpud_code code, const char *format, ...);
/* With `done` if the code is GPUD_OK, else with the error. */
void call_conclude(call *self, const gpud_error *outcome);

/* Holds back the connection's later requests. */
void call_pause(call *self);
void call_resume(call *self);

/* Whether the caller may see the private parts of that user's jobs, and change them. */
bool call_may_access(const call *self, uint32_t uid);

#endif
