/* Uses uv_poll_t and our own sendmsg and recvmsg, because libuv's streams cannot pass memfds and
 * queue without limit. One read for each wake-up keeps a busy peer from starving the rest. */
#include "daemon/connections/peer.h"

#include <sys/socket.h>

static void on_ready(uv_poll_t *poll, int status, int events);

static bool wants_frames(const peer *self) {
    return !self->closing && self->pauses == 0 &&
           channel_unsent(&self->channel) <= self->handlers->unsent_limit;
}

static void watch(peer *self, int also) {
    int events = also | UV_DISCONNECT | (wants_frames(self) ? UV_READABLE : 0) |
                 (channel_unsent(&self->channel) > 0 ? UV_WRITABLE : 0);
    if (!self->closing && events != self->events) {
        self->events = events;
        uv_poll_start(&self->poll, events, on_ready);
    }
}

static gpud_code deliver(peer *self, gpud_error *error) {
    while (wants_frames(self)) {
        frame next;
        TRY(channel_next(&self->channel, &next, error));
        if (next.body == NULL) {
            break;
        }
        self->handlers->on_frame(self, next);
    }
    return GPUD_OK;
}

static gpud_code exchange(peer *self, int events, gpud_error *error) {
    if ((events & UV_WRITABLE) && channel_send(&self->channel, error) != GPUD_OK) {
        shutdown(self->channel.socket, SHUT_RDWR); /* what has arrived can still be read */
    }
    TRY(deliver(self, error));
    if (self->closing || !(events & (UV_READABLE | UV_DISCONNECT))) {
        return GPUD_OK;
    }
    if (!wants_frames(self)) {
        return events & UV_DISCONNECT ? fail(error, GPUD_UNREACHABLE, "the connection was closed")
                                      : GPUD_OK;
    }
    TRY(channel_receive(&self->channel, error));
    return deliver(self, error);
}

static void on_ready(uv_poll_t *poll, int status, int events) {
    peer *self = CONTAINER_OF(poll, peer, poll);
    if (status < 0) { /* libuv has stopped watching, and frames may still be waiting */
        self->events = 0;
        events = UV_DISCONNECT;
    }
    gpud_error error;
    if (exchange(self, events, &error) != GPUD_OK && !self->closing) {
        self->handlers->on_lost(self, &error);
    }
    watch(self, 0);
}

gpud_code peer_open(peer *self, uv_loop_t *loop, int socket, const peer_handlers *handlers,
                    gpud_error *error) {
    *self = (peer){.handlers = handlers};
    int result = uv_poll_init(loop, &self->poll, socket);
    if (result != 0) {
        return fail(error, GPUD_IO, "cannot watch a socket: %s", uv_strerror(result));
    }
    channel_open(&self->channel, socket, handlers->frame_limit);
    watch(self, 0);
    return GPUD_OK;
}

static void on_closed(uv_handle_t *handle) {
    peer *self = CONTAINER_OF(handle, peer, poll);
    channel_close(&self->channel);
    self->handlers->on_closed(self);
}

void peer_close(peer *self) {
    if (!self->closing) {
        self->closing = true;
        uv_close((uv_handle_t *)&self->poll, on_closed);
    }
}

void peer_send(peer *self, const ProtobufCMessage *message, int fd) {
    if (self->closing) {
        return;
    }
    /* With a backlog, sending is left to on_ready, which goes back to the frames that it held. */
    bool backlog = channel_unsent(&self->channel) > 0;
    if (channel_queue(&self->channel, message, fd, NULL) != GPUD_OK ||
        (!backlog && channel_send(&self->channel, NULL) != GPUD_OK)) {
        shutdown(self->channel.socket, SHUT_RDWR);
    }
    watch(self, self->events & UV_WRITABLE);
}

void peer_pause(peer *self) {
    self->pauses++;
}

void peer_resume(peer *self) {
    /* Asking to write brings a wake-up, in which the frames that were held are delivered. */
    self->pauses--;
    watch(self, UV_WRITABLE);
}
