/* A worker's connection to the daemon. Any thread may send; only the main thread receives. */
#ifndef DAEMON_WORKER_UPLINK_H
#define DAEMON_WORKER_UPLINK_H

#include <pthread.h>

#include "proto/channel.h"
#include "worker.pb-c.h"

#define WORKER_SOCKET_FD 3

typedef struct uplink {
    channel channel;
    pthread_mutex_t sending;
    uint64_t spin_until; /* until then, receiving polls instead of sleeping */
} uplink;

void uplink_open(uplink *self);
void uplink_close(uplink *self);

/* Waits for an order, which is the caller's to free, as `*fd` is to close. NULL means that the
 * daemon has gone. */
Worker__Order *uplink_receive(uplink *self, int *fd);
void uplink_send(uplink *self, const Worker__Notice *notice);
/* Tells the daemon why this worker is about to exit. */
void uplink_send_broken(uplink *self, const gpud_error *error);

#endif
