/* Decides which waiting job runs next, and where. Events come in as calls, decisions go out
 * through scheduler_next; there is no I/O, clock or allocation here.
 *
 * It keeps these true:
 *  - a device's jobs never hold more memory or streams than it has;
 *  - users take turns, and each user's jobs start in order of id, attached ones first;
 *  - no user holds all of a device's streams, if it has more than one;
 *  - a job that needs more room than is free claims a device, which then empties for it. */
#ifndef SCHEDULER_SCHEDULER_H
#define SCHEDULER_SCHEDULER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

#define SCHEDULER_MAX_DEVICES 64
#define SCHEDULER_MAX_STREAMS 64

typedef TAILQ_HEAD(claim_list, claim) claim_list;

/* One user's place in the order. The caller owns it, and keeps it while it has claims. */
typedef struct scheduler_user {
    TAILQ_ENTRY(scheduler_user) turn;
    claim_list attached, submitted;
} scheduler_user;

typedef enum claim_state {
    CLAIM_IDLE,
    CLAIM_WAITING,
    CLAIM_PLACED,
} claim_state;

/* What one job asks for and, once placed, holds. The caller owns it and fills in the request. */
typedef struct claim {
    uint64_t id;
    scheduler_user *user;
    uint64_t memory_least;  /* it cannot run in less */
    uint64_t memory_wanted; /* it has no use for more */
    bool attached;
    bool alone;         /* nothing else may run on its device */
    uint64_t preferred; /* a bit for each device that has its inputs */
    bool bound;         /* it can run only on those */

    claim_state state;
    uint32_t device, stream;
    uint64_t memory;
    TAILQ_ENTRY(claim) link;
} claim;

typedef struct scheduler_device {
    uint64_t memory, memory_reserved;
    uint32_t streams, jobs;
    bool up;
    claim *running[SCHEDULER_MAX_STREAMS];
    claim *emptying_for;
} scheduler_device;

/* Callers may read the devices, and change nothing. */
typedef struct scheduler {
    scheduler_device devices[SCHEDULER_MAX_DEVICES];
    uint32_t device_count;
    TAILQ_HEAD(, scheduler_user) turns; /* the users with waiting jobs; the first is next */
} scheduler;

typedef enum wait_reason {
    WAIT_NO_DEVICE, /* none that is large enough is up */
    WAIT_OWN_JOBS,  /* its user's earlier jobs go first */
    WAIT_STREAM,
    WAIT_MEMORY,
    WAIT_EMPTY_DEVICE,
} wait_reason;

void scheduler_init(scheduler *self);
void scheduler_user_init(scheduler_user *user);

/* Returns its index. It starts up. */
uint32_t scheduler_add_device(scheduler *self, uint64_t memory, uint32_t streams);
/* A device that is down keeps the jobs that it has, and gets no more. */
void scheduler_set_device_up(scheduler *self, uint32_t device, bool up);
uint64_t scheduler_largest_memory(const scheduler *self);

void scheduler_enqueue(scheduler *self, claim *job);
/* Takes a claim out of the queue, or gives back what it holds. */
void scheduler_remove(scheduler *self, claim *job);
/* Places one job and returns it, or NULL if none can start now. */
claim *scheduler_next(scheduler *self);
wait_reason scheduler_why_waiting(const scheduler *self, const claim *job);

#endif
