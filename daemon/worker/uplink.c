/* Blocking frames on the socket that the daemon handed down. */
#include "daemon/worker/uplink.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include "proto/bounds.h"
#include "proto/message.h"
#include "proto/spin.h"

void uplink_open(uplink *self) {
    fcntl(WORKER_SOCKET_FD, F_SETFL, 0);
    channel_open(&self->channel, WORKER_SOCKET_FD, MAX_FRAME_BYTES);
    self->spin_until = 0;
    pthread_mutex_init(&self->sending, NULL);
}

void uplink_close(uplink *self) {
    channel_close(&self->channel);
    pthread_mutex_destroy(&self->sending);
}

Worker__Order *uplink_receive(uplink *self, int *fd) {
    frame next;
    while (channel_next(&self->channel, &next, NULL) == GPUD_OK) {
        if (next.body != NULL) {
            *fd = next.fd;
            return message_unpack(&worker__order__descriptor, next.body, next.length);
        }
        struct pollfd readable = {.fd = WORKER_SOCKET_FD, .events = POLLIN};
        while (spin_goes_on(self->spin_until) && poll(&readable, 1, 0) == 0) {
        }
        if (channel_receive(&self->channel, NULL) != GPUD_OK) {
            break;
        }
    }
    return NULL;
}

void uplink_send(uplink *self, const Worker__Notice *notice) {
    pthread_mutex_lock(&self->sending);
    if (channel_queue(&self->channel, &notice->base, -1, NULL) != GPUD_OK ||
        channel_send(&self->channel, NULL) != GPUD_OK) {
        /* A lost notice would strand its job, so make the main thread see the end. */
        shutdown(WORKER_SOCKET_FD, SHUT_RDWR);
    }
    pthread_mutex_unlock(&self->sending);
}

void uplink_send_broken(uplink *self, const gpud_error *error) {
    Wire__Error wire = error_to_wire(error);
    Worker__Notice notice = WORKER__NOTICE__INIT;
    notice.body_case = WORKER__NOTICE__BODY_BROKEN;
    notice.broken = &wire;
    uplink_send(self, &notice);
}
