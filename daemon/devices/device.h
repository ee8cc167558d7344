/* The devices, and the life of each one's worker: started for the first job, kept warm, stopped
 * when idle, replaced when it dies. A device's index is also its index in the scheduler. */
#ifndef DAEMON_DEVICES_DEVICE_H
#define DAEMON_DEVICES_DEVICE_H

#include <uv.h>

#include "daemon/arrays/residency.h"
#include "daemon/devices/process.h"
#include "scheduler/scheduler.h"

typedef enum worker_state {
    WORKER_NONE,
    WORKER_STARTING,
    WORKER_READY,
    WORKER_STOPPING,
} worker_state;

typedef struct device {
    server *server;
    uint32_t index;
    const char *backend;
    char uuid[48];
    char name[128];
    uint64_t memory_total;

    worker_state state;
    process *worker;
    uint64_t workers_started; /* names the current one */
    uv_timer_t timer;         /* stops an idle worker, or tries a device that is down again */
    uint32_t failed_starts;
    residency residency;
    gpud_error problem; /* why the last worker could not start */
} device;

struct buffer;

void devices_add(server *daemon, const char *backend, const char *uuid, const char *name,
                 uint64_t memory_total, uint64_t memory_usable);
void devices_stop(server *daemon);
/* Wakes the worker that a new job would most likely go to, so that it is awake when the job comes.
 */
void devices_stand_by(server *daemon);
/* Has every worker let go of a buffer that is about to be destroyed. */
void devices_take_back_ring(server *daemon, const struct buffer *ring);

/* Whether its worker can take a job now. If not, one is on its way: the jobs placed there start
 * when it is ready, or go back to the queue if it fails. */
bool device_prepare(device *self);
void device_lend_ring(device *self, struct buffer *ring);
/* Call when a job has left it. */
void device_note_release(device *self);

#endif
