/* Only the first job of each user is ever looked at, so a decision costs the same however long
 * the queue is. */
#include "scheduler/scheduler.h"

#include <assert.h>
#include <stddef.h>

void scheduler_init(scheduler *self) {
    *self = (scheduler){0};
    TAILQ_INIT(&self->turns);
}

void scheduler_user_init(scheduler_user *user) {
    TAILQ_INIT(&user->attached);
    TAILQ_INIT(&user->submitted);
}

uint32_t scheduler_add_device(scheduler *self, uint64_t memory, uint32_t streams) {
    assert(self->device_count < SCHEDULER_MAX_DEVICES);
    assert(streams > 0 && streams <= SCHEDULER_MAX_STREAMS);
    self->devices[self->device_count] =
        (scheduler_device){.memory = memory, .streams = streams, .up = true};
    return self->device_count++;
}

void scheduler_set_device_up(scheduler *self, uint32_t device, bool up) {
    self->devices[device].up = up;
    self->devices[device].emptying_for = NULL;
}

uint64_t scheduler_largest_memory(const scheduler *self) {
    uint64_t largest = 0;
    for (uint32_t i = 0; i < self->device_count; i++) {
        if (self->devices[i].memory > largest) {
            largest = self->devices[i].memory;
        }
    }
    return largest;
}

static claim *first_of(const scheduler_user *user) {
    return TAILQ_FIRST(TAILQ_EMPTY(&user->attached) ? &user->submitted : &user->attached);
}

static claim_list *list_of(const claim *job) {
    return job->attached ? &job->user->attached : &job->user->submitted;
}

static void stop_emptying_for(scheduler *self, const claim *job) {
    for (uint32_t i = 0; i < self->device_count; i++) {
        if (self->devices[i].emptying_for == job) {
            self->devices[i].emptying_for = NULL;
        }
    }
}

/* New jobs belong near the end, and interrupted ones near the start. */
static void insert_in_order(claim_list *list, claim *job) {
    claim *early = TAILQ_FIRST(list);
    claim *late = TAILQ_LAST(list, claim_list);
    if (early == NULL) {
        TAILQ_INSERT_TAIL(list, job, link);
        return;
    }
    while (late->id > job->id && early->id < job->id) {
        early = TAILQ_NEXT(early, link);
        late = TAILQ_PREV(late, claim_list, link);
    }
    if (late->id < job->id) {
        TAILQ_INSERT_AFTER(list, late, job, link);
    } else {
        TAILQ_INSERT_BEFORE(early, job, link);
    }
}

void scheduler_enqueue(scheduler *self, claim *job) {
    assert(job->state == CLAIM_IDLE);
    const claim *was_first = first_of(job->user);
    if (was_first == NULL) {
        TAILQ_INSERT_TAIL(&self->turns, job->user, turn);
    }
    insert_in_order(list_of(job), job);
    job->state = CLAIM_WAITING;
    if (was_first != NULL && first_of(job->user) != was_first) {
        stop_emptying_for(self, was_first);
    }
}

void scheduler_remove(scheduler *self, claim *job) {
    if (job->state == CLAIM_WAITING) {
        stop_emptying_for(self, job);
        TAILQ_REMOVE(list_of(job), job, link);
        if (first_of(job->user) == NULL) {
            TAILQ_REMOVE(&self->turns, job->user, turn);
        }
    } else if (job->state == CLAIM_PLACED) {
        scheduler_device *device = &self->devices[job->device];
        device->running[job->stream] = NULL;
        device->memory_reserved -= job->memory;
        device->jobs--;
    }
    job->state = CLAIM_IDLE;
}

/* A job that can work in chunks takes at most one stream's part of the memory. */
static uint64_t memory_grant(const scheduler_device *device, const claim *job) {
    uint64_t part = device->memory / device->streams;
    uint64_t grant = job->memory_wanted < part ? job->memory_wanted : part;
    return grant > job->memory_least ? grant : job->memory_least;
}

/* From the furthest from starting to the nearest. */
typedef enum fit {
    FIT_NEVER,
    FIT_NO_STREAM,
    FIT_NO_ROOM,
    FIT_NOW,
} fit;

static fit fit_on(const scheduler_device *device, bool preferred, const claim *job) {
    if (!device->up || (job->bound && !preferred) || job->memory_least > device->memory) {
        return FIT_NEVER;
    }
    if (device->emptying_for != NULL && device->emptying_for != job) {
        return FIT_NO_STREAM;
    }
    uint32_t own = 0;
    for (uint32_t i = 0; i < device->streams; i++) {
        const claim *other = device->running[i];
        if (other != NULL && other->alone) {
            return FIT_NO_STREAM;
        }
        own += other != NULL && other->user == job->user;
    }
    if (job->alone) {
        return device->jobs == 0 ? FIT_NOW : FIT_NO_ROOM;
    }
    uint32_t kept_for_others = (device->streams + 2) / 4;
    if (device->jobs == device->streams || own >= device->streams - kept_for_others) {
        return FIT_NO_STREAM;
    }
    return memory_grant(device, job) <= device->memory - device->memory_reserved ? FIT_NOW
                                                                                 : FIT_NO_ROOM;
}

/* Of the devices with the best fit, the one that is emptying for the job, else one with its inputs,
 * else the least loaded. */
static fit best_fit(const scheduler *self, const claim *job, uint32_t *index) {
    fit best = FIT_NEVER;
    uint32_t best_load = 0;
    for (uint32_t i = 0; i < self->device_count; i++) {
        const scheduler_device *device = &self->devices[i];
        bool preferred = (job->preferred >> i) & 1U;
        fit here = fit_on(device, preferred, job);
        uint32_t load = device->jobs + 1 + (preferred ? 0 : SCHEDULER_MAX_STREAMS + 1);
        load = device->emptying_for == job ? 0 : load;
        if (here > best || (here == best && load < best_load)) {
            best = here;
            best_load = load;
            *index = i;
        }
    }
    return best;
}

static void place(scheduler *self, claim *job, uint32_t index) {
    scheduler_remove(self, job);
    if (first_of(job->user) != NULL) {
        TAILQ_REMOVE(&self->turns, job->user, turn);
        TAILQ_INSERT_TAIL(&self->turns, job->user, turn);
    }
    scheduler_device *device = &self->devices[index];
    job->state = CLAIM_PLACED;
    job->device = index;
    job->memory = memory_grant(device, job);
    job->stream = 0;
    while (device->running[job->stream] != NULL) {
        job->stream++;
    }
    device->running[job->stream] = job;
    device->memory_reserved += job->memory;
    device->jobs++;
}

claim *scheduler_next(scheduler *self) {
    scheduler_user *user = NULL;
    TAILQ_FOREACH (user, &self->turns, turn) {
        claim *job = first_of(user);
        uint32_t index = 0;
        fit best = best_fit(self, job, &index);
        if (best == FIT_NOW) {
            place(self, job, index);
            return job;
        }
        if (best == FIT_NO_ROOM) {
            stop_emptying_for(self, job);
            self->devices[index].emptying_for = job;
        }
    }
    return NULL;
}

wait_reason scheduler_why_waiting(const scheduler *self, const claim *job) {
    uint32_t index = 0;
    fit best = best_fit(self, job, &index);
    if (best == FIT_NEVER) {
        return WAIT_NO_DEVICE;
    }
    if (first_of(job->user) != job) {
        return WAIT_OWN_JOBS;
    }
    if (best == FIT_NO_ROOM) {
        return job->alone ? WAIT_EMPTY_DEVICE : WAIT_MEMORY;
    }
    return WAIT_STREAM;
}
