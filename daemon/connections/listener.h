/* The daemon's Unix socket. */
#ifndef DAEMON_CONNECTIONS_LISTENER_H
#define DAEMON_CONNECTIONS_LISTENER_H

#include <uv.h>

#include "proto/error.h"

typedef struct server server;

typedef struct listener {
    uv_poll_t poll;
    uv_timer_t retry;
} listener;

/* Makes the socket, open to every local user, in place of one that a dead daemon left. One that a
 * live daemon has is GPUD_DENIED. */
gpud_code listener_bind(const char *path, int *socket_fd, gpud_error *error);

/* Borrows `socket_fd`. Clients wait in its backlog until listener_start. */
void listener_init(server *daemon, int socket_fd);
void listener_start(server *daemon);
void listener_stop(server *daemon);

#endif
