/* A worker's whole life, on any backend. */
#ifndef DAEMON_WORKER_ENGINE_H
#define DAEMON_WORKER_ENGINE_H

#include "daemon/worker/backend.h"

/* Serves the daemon until it closes the socket. Returns the process's exit code. */
int engine_main(const backend *device);

#endif
