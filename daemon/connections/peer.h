/* A channel on the event loop: one end of a client's or a worker's socket. */
#ifndef DAEMON_CONNECTIONS_PEER_H
#define DAEMON_CONNECTIONS_PEER_H

#include <uv.h>

#include "proto/channel.h"

typedef struct peer peer;

typedef struct peer_handlers {
    void (*on_frame)(peer *self, frame received);
    /* The socket ended or misbehaved. The handler calls peer_close. Never from inside peer_send. */
    void (*on_lost)(peer *self, const gpud_error *why);
    void (*on_closed)(peer *self); /* now it may be freed */
    size_t frame_limit;
    size_t unsent_limit; /* above this, no more frames are read until the other side reads */
} peer_handlers;

struct peer {
    channel channel;
    uv_poll_t poll;
    const peer_handlers *handlers;
    int events;
    uint32_t pauses;
    bool closing;
};

/* Takes over `socket`, unless it fails. */
gpud_code peer_open(peer *self, uv_loop_t *loop, int socket, const peer_handlers *handlers,
                    gpud_error *error);
void peer_close(peer *self);

/* `fd` is borrowed; -1 is none. A failure shows later, as on_lost. */
void peer_send(peer *self, const ProtobufCMessage *message, int fd);

/* No frame is delivered while pauses outnumber resumes. A hang-up is still noticed. */
void peer_pause(peer *self);
void peer_resume(peer *self);

#endif
