/* Takes a formula through the device once, in tiles. Its memory use is set by the window, never by
 * its arrays. */
#ifndef DAEMON_WORKER_TILED_H
#define DAEMON_WORKER_TILED_H

#include "daemon/worker/lanes.h"

/* Without `deliver`, the result is copied back to the host and then dropped, unless the job is so
 * small that delivering it is its only copy. */
gpud_code tiled_run(task *job, workbench *bench, bool deliver, pass_report *report,
                    gpud_error *error);

#endif
