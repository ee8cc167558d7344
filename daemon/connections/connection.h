/* One client, known by the credentials that the kernel gives for its socket. */
#ifndef DAEMON_CONNECTIONS_CONNECTION_H
#define DAEMON_CONNECTIONS_CONNECTION_H

#include "daemon/connections/peer.h"
#include "daemon/users.h"
#include "proto/bounds.h"

typedef struct server server;

typedef struct connection {
    peer peer;
    server *server;
    user *user;
    bool admin, greeted;
    TAILQ_HEAD(, call) calls;
    uint32_t call_count;
    struct buffer *buffers[MAX_BUFFERS_PER_CONNECTION];
    TAILQ_ENTRY(connection) link;
} connection;

/* Takes over `socket`. */
void connection_accept(server *daemon, int socket);
/* Abandons its calls. `why` goes to the client, unless it is NULL. */
void connection_close(connection *self, const gpud_error *why);

#endif
