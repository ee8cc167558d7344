/* --verify: computes a result again on the CPU, and compares. A difference is GPUD_JOB_FAILED, with
 * a message that names the first element at fault. */
#ifndef DAEMON_WORKER_VERIFY_H
#define DAEMON_WORKER_VERIFY_H

#include "daemon/worker/backend.h"
#include "kernels/formula/tiling.h"

/* `chunk` is in host memory. */
gpud_code verify_tile(const op_plan *plan, const op_chunk *chunk, const tile *part,
                      gpud_error *error);
/* `chunk` is in the device's memory, and all of it is copied to the host, which has `most` bytes
 * for that. */
gpud_code verify_whole(const op_plan *plan, const op_chunk *chunk, const backend *device,
                       backend_stream *stream, uint64_t most, gpud_error *error);

#endif
