/* Rebuilds the queue and the spool from the database, at start-up. */
#ifndef DAEMON_JOBS_RECOVERY_H
#define DAEMON_JOBS_RECOVERY_H

#include "daemon/server.h"

/* Writes nothing to the database, so it can free space on a disk that is too full for that. */
gpud_code recovery_load(server *daemon, gpud_error *error);
/* Once the devices are known. */
void recovery_resume(server *daemon);

#endif
