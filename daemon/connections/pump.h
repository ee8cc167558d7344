/* Copies arrays between spool files and a client, through the client's ring. The daemon asks for
 * transfers just as a worker does, so a client has one way to move data. */
#ifndef DAEMON_CONNECTIONS_PUMP_H
#define DAEMON_CONNECTIONS_PUMP_H

#include "daemon/connections/buffer.h"
#include "daemon/connections/call.h"

typedef struct pump_array {
    uint32_t index;
    int fd;
    uint64_t bytes;
} pump_array;

typedef struct pump_order {
    call *call; /* the pump uses its context and handlers until it ends */
    const buffer *ring;
    bool to_client;
    pump_array arrays[MAX_INPUTS];
    size_t count;
    /* Called once, perhaps at once, when no thread uses the files any more. */
    void (*on_end)(void *context, const gpud_error *outcome);
    void *context;
} pump_order;

void pump_start(const pump_order *order);

#endif
