/* Threads are started as they are needed, with every signal blocked, and end with the request. */
#include "client/lib/mover.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>

void mover_init(mover *self, const cargo *arrays, char *ring, uint64_t ring_bytes, int doorbell) {
    *self = (mover){.arrays = arrays,
                    .ring_bytes = ring_bytes,
                    .doorbell = doorbell,
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .work = PTHREAD_COND_INITIALIZER};
    self->ring = ring;
    STAILQ_INIT(&self->waiting);
    STAILQ_INIT(&self->done);
}

static void carry_out(const mover *self, move *task) {
    const Wire__Transfer *range = &task->transfer;
    char *data = self->ring + range->ring_offset;
    if (range->is_output) {
        array_write(self->arrays->outputs[range->index], range->array_offset, data, range->length,
                    &task->error);
    } else {
        gpud_array_read(self->arrays->inputs[range->index], range->array_offset, data,
                        range->length, &task->error);
    }
}

static void *run_thread(void *context) {
    mover *self = context;
    pthread_mutex_lock(&self->lock);
    while (!self->stopping) {
        move *task = STAILQ_FIRST(&self->waiting);
        if (task == NULL) {
            pthread_cond_wait(&self->work, &self->lock);
            continue;
        }
        STAILQ_REMOVE_HEAD(&self->waiting, link);
        pthread_mutex_unlock(&self->lock);
        carry_out(self, task);
        pthread_mutex_lock(&self->lock);
        self->unfinished--;
        STAILQ_INSERT_TAIL(&self->done, task, link);
        eventfd_write(self->doorbell, 1);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static void add_thread(mover *self) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(&self->threads[self->thread_count], NULL, run_thread, self) == 0) {
        self->thread_count++;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static bool is_within_bounds(const mover *self, const Wire__Transfer *range) {
    const cargo *arrays = self->arrays;
    if (arrays == NULL || range->ring_offset > self->ring_bytes ||
        range->length > self->ring_bytes - range->ring_offset) {
        return false;
    }
    return range->is_output ? range->index < MAX_OUTPUTS && arrays->outputs[range->index] != NULL
                            : range->index < MAX_INPUTS && arrays->inputs[range->index] != NULL;
}

gpud_code mover_add(mover *self, const Wire__Transfer *transfer, gpud_error *error) {
    if (!is_within_bounds(self, transfer)) {
        return fail(error, GPUD_PROTOCOL,
                    "the daemon asked for data that the request does not have");
    }
    move *task = calloc(1, sizeof *task);
    if (task == NULL) {
        return fail_no_memory(error);
    }
    task->transfer = *transfer;
    pthread_mutex_lock(&self->lock);
    STAILQ_INSERT_TAIL(&self->waiting, task, link);
    bool short_handed = ++self->unfinished > self->thread_count;
    pthread_mutex_unlock(&self->lock);
    pthread_cond_signal(&self->work);
    if (short_handed && self->thread_count < MOVER_THREADS) {
        add_thread(self);
    }
    return self->thread_count > 0 ? GPUD_OK : fail(error, GPUD_NO_MEMORY, "cannot start a thread");
}

move *mover_take_done(mover *self) {
    pthread_mutex_lock(&self->lock);
    move *task = STAILQ_FIRST(&self->done);
    if (task != NULL) {
        STAILQ_REMOVE_HEAD(&self->done, link);
    }
    pthread_mutex_unlock(&self->lock);
    return task;
}

void mover_drain(mover *self) {
    pthread_mutex_lock(&self->lock);
    self->stopping = true;
    pthread_cond_broadcast(&self->work);
    pthread_mutex_unlock(&self->lock);
    while (self->thread_count > 0) {
        pthread_join(self->threads[--self->thread_count], NULL);
    }
    STAILQ_CONCAT(&self->done, &self->waiting);
    for (move *task; (task = mover_take_done(self)) != NULL;) {
        free(task);
    }
    self->unfinished = 0;
    self->stopping = false;
}
