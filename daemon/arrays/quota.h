/* Makes room in a user's quota for what a request is about to store. */
#ifndef DAEMON_ARRAYS_QUOTA_H
#define DAEMON_ARRAYS_QUOTA_H

#include "daemon/connections/call.h"

/* On success the room is there only until this returns, so it must create its blobs at once. */
typedef void room_made(void *context, const gpud_error *outcome);

/* Calls `then`, now or later. */
void quota_book(call *from, uint64_t bytes, room_made *then, void *context);

#endif
