/* Waits use the monotonic clock, so that a step of the wall clock moves no deadline. */
#include "daemon/thread.h"

#include <errno.h>
#include <time.h>

#include "daemon/memory.h"

pthread_t thread_start(void *(*function)(void *), void *context) {
    pthread_t thread = 0;
    must_have(pthread_create(&thread, NULL, function, context) == 0 ? &thread : NULL);
    return thread;
}

void monitor_init(monitor *self) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&self->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&self->lock, NULL);
}

void monitor_destroy(monitor *self) {
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->lock);
}

void monitor_enter(monitor *self) {
    pthread_mutex_lock(&self->lock);
}

void monitor_leave(monitor *self) {
    pthread_mutex_unlock(&self->lock);
}

void monitor_wake_and_leave(monitor *self) {
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

void monitor_wait(monitor *self) {
    // NOLINTNEXTLINE(bugprone-spuriously-wake-up-functions): the caller loops
    pthread_cond_wait(&self->changed, &self->lock);
}

bool monitor_wait_until(monitor *self, uint64_t deadline) {
    struct timespec until = {(time_t)(deadline / 1000000000), (long)(deadline % 1000000000)};
    return pthread_cond_timedwait(&self->changed, &self->lock, &until) != ETIMEDOUT;
}
