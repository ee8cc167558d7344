/* Sends a stored blob to a client, through its ring. */
#ifndef DAEMON_CONNECTIONS_DOWNLOAD_H
#define DAEMON_CONNECTIONS_DOWNLOAD_H

#include "daemon/connections/call.h"
#include "daemon/store/spool.h"

/* Ends the call. The blob goes as output 0. */
void download_start(call *from, const blob *sent, uint32_t ring);

#endif
