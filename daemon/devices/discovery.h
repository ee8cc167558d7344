/* Finds the devices that --devices asks for. GPUs are listed by a short-lived worker, since the
 * daemon never loads CUDA. The CPU is never a fallback for GPUs that do not work: then there are
 * no devices, `problem` says why, and the search is repeated. */
#ifndef DAEMON_DEVICES_DISCOVERY_H
#define DAEMON_DEVICES_DISCOVERY_H

#include <uv.h>

#include "daemon/devices/process.h"

typedef struct discovery {
    process *probe;
    uv_timer_t retry;
    gpud_error problem;
} discovery;

/* Calls server_begin_serving after the first search, whatever it finds. */
void discovery_start(server *daemon);
void discovery_stop(server *daemon);

#endif
