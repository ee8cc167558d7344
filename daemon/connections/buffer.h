/* A client's shared memory. It lives while its connection has it attached, or a request uses it
 * as its ring. One request at a time may. */
#ifndef DAEMON_CONNECTIONS_BUFFER_H
#define DAEMON_CONNECTIONS_BUFFER_H

#include "daemon/connections/connection.h"

typedef struct buffer {
    server *server;
    user *owner;
    uint32_t client_id;
    uint64_t id; /* unique in this daemon */
    int fd;
    uint64_t bytes;
    bool attached, in_use;
    uint64_t lent_to[SCHEDULER_MAX_DEVICES]; /* on each device, the worker that was given it */
} buffer;

/* Takes `*fd`, and sets it to -1, if it succeeds. */
gpud_code buffer_attach(connection *to, uint32_t client_id, int *fd, gpud_error *error);
/* The connection's entry for that id, or NULL. */
buffer **buffer_find(connection *in, uint32_t client_id);
/* Empties the entry, if it is not empty already. */
void buffer_detach(buffer **entry);

gpud_code buffer_borrow(connection *from, uint32_t client_id, buffer **out, gpud_error *error);
/* Sets `*borrowed` to NULL, if it is not already. */
void buffer_give_back(buffer **borrowed);

#endif
