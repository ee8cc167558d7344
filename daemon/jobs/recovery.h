/* Rebuilds the queue and the spool from the database, at start-up. */
#ifndef DAEMON_JOBS_RECOVERY_H
#define DAEMON_JOBS_RECOVERY_H

#include "daemon/server.h"

gpud_code recovery_run(server *daemon, gpud_error *error);

#endif
