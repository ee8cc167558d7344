/* What the daemon's process does before it has an event loop. */
#ifndef DAEMON_STARTUP_H
#define DAEMON_STARTUP_H

#include "daemon/config.h"

/* Sets signals, limits and the umask. */
void startup_prepare_process(void);

/* Makes the state folder and takes its lock, which lasts until `*lock` is closed or the process
 * dies. Another daemon's lock is GPUD_DENIED. */
gpud_code startup_lock_state(const config *settings, int *lock, gpud_error *error);

/* Becomes the configured user, if there is one, for good. */
gpud_code startup_drop_root(const config *settings, gpud_error *error);

/* For a private daemon. The first goes on in a child with a session of its own, while the parent
 * waits to exit as the child does, or with 0 once the child calls the second. That one sends the
 * log to a file in the state folder. */
gpud_code startup_detach(const config *settings, gpud_error *error);
void startup_report_detached(void);

#endif
