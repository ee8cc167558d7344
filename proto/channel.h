/* Frames over a stream socket, each with at most one file descriptor.
 *
 * A frame is an 8-byte header and a body:
 *     bytes 0-3  the body's length, little-endian
 *     byte  4    its kind: 1, a protobuf message
 *     byte  5    descriptors sent with the header's first byte: 0 or 1
 *     bytes 6-7  zero
 *
 * The socket may block or not. The sending and receiving halves share no state, so one thread
 * may use each. */
#ifndef PROTO_CHANNEL_H
#define PROTO_CHANNEL_H

#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>
#include <sys/queue.h>

#include "proto/error.h"

typedef struct byte_queue {
    uint8_t *data;
    size_t start, end, capacity;
} byte_queue;

typedef struct channel {
    int socket;
    size_t frame_limit;
    int (*discard)(int fd); /* closes what the other side had a hand in; close(2) unless set */

    byte_queue incoming;
    int incoming_fds[2]; /* one for the frame being received, one for the next */
    size_t incoming_fd_count;

    byte_queue outgoing;
    uint64_t bytes_sent;
    TAILQ_HEAD(, outgoing_fd) outgoing_fds;
} channel;

typedef struct frame {
    const uint8_t *body; /* NULL if no whole frame has arrived; valid until channel_receive */
    size_t length;
    int fd; /* the caller's to close, or -1 */
} frame;

/* Takes over `socket`. Longer incoming frames than `frame_limit` are an error. */
void channel_open(channel *self, int socket, size_t frame_limit);
void channel_close(channel *self);

/* Adds a frame to those unsent. `fd` is duplicated; -1 is none. */
gpud_code channel_queue(channel *self, const ProtobufCMessage *message, int fd, gpud_error *error);
/* Sends as much as the socket takes. */
gpud_code channel_send(channel *self, gpud_error *error);
size_t channel_unsent(const channel *self);

/* Reads once. Call it only after channel_next found no frame. A closed socket is
 * GPUD_UNREACHABLE. */
gpud_code channel_receive(channel *self, gpud_error *error);
gpud_code channel_next(channel *self, frame *out, gpud_error *error);

#endif
