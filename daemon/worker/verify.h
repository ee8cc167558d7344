/* --verify: computes a chunk again on the CPU, and compares. */
#ifndef DAEMON_WORKER_VERIFY_H
#define DAEMON_WORKER_VERIFY_H

#include "kernels/table.h"

/* `chunk` is in host memory and starts at element `first`. A difference is GPUD_JOB_FAILED, with
 * a message that names the first element at fault. */
gpud_code verify_chunk(const op_plan *plan, const op_chunk *chunk, uint64_t first,
                       gpud_error *error);

#endif
