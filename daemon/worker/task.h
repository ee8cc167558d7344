/* One job inside a worker: its plan, and the way to each of its arrays, whether that is inline,
 * in the spool, or with the client. Several lanes move data at once, each on its own thread. */
#ifndef DAEMON_WORKER_TASK_H
#define DAEMON_WORKER_TASK_H

#include "daemon/thread.h"
#include "daemon/worker/residents.h"
#include "daemon/worker/uplink.h"
#include "daemon/worker/window.h"
#include "kernels/formula/tiling.h"
#include "kernels/table.h"

#define MAX_LANES 8

/* What all of a worker's jobs share. */
typedef struct worker_context {
    const backend *device;
    uplink *uplink;
    int spool;
    const Worker__Open *settings;
    residents *residents;
} worker_context;

/* An array is in `data`, else in `fd`, else with the client. */
typedef struct port {
    uint8_t *data;
    int fd;
} port;

typedef struct task {
    const worker_context *context;
    Worker__Order *order;
    const Worker__Start *start;
    window *ring; /* NULL unless some array is with the client */
    op_plan plan;
    op_plan *survey; /* if the plan needs its data's range */
    port inputs[MAX_INPUTS], output;
    bool reported;
    _Atomic bool saving; /* its client has been told that it is done, so it should be let finish */

    monitor monitor; /* guards the rest */
    uint32_t unanswered[MAX_LANES];
    gpud_error failure;
} task;

/* Takes over `order`. */
task *task_create(const worker_context *context, Worker__Order *order, window *ring);
void task_destroy(task *self);

/* Plans the job and opens its blobs, except resident inputs, which may have no file yet. */
gpud_code task_open(task *self, gpud_error *error);
gpud_code task_open_input(task *self, size_t index, gpud_error *error);
/* Makes a stored result durable. */
gpud_code task_publish(task *self, gpud_error *error);

/* These begin a move between an array and the window. It is complete after the lane's next
 * task_settle. */
gpud_code task_fetch(task *self, uint32_t lane, size_t input, byte_range range, char *host,
                     gpud_error *error);
gpud_code task_deliver(task *self, uint32_t lane, byte_range range, const char *host,
                       gpud_error *error);
/* Also fails if the task has been stopped. */
gpud_code task_settle(task *self, uint32_t lane, gpud_error *error);

/* For any thread. The first reason to stop is the one that is reported. */
void task_stop(task *self, const gpud_error *why);
void task_take_answer(task *self, uint64_t transfer);

#endif
