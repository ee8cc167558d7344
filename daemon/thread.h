/* Threads, and a lock with one condition to wait on. */
#ifndef DAEMON_THREAD_H
#define DAEMON_THREAD_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Like an allocation, it ends the process if the host has no room for it. */
pthread_t thread_start(void *(*function)(void *), void *context);

typedef struct monitor {
    pthread_mutex_t lock;
    pthread_cond_t changed;
} monitor;

void monitor_init(monitor *self);
void monitor_destroy(monitor *self);
void monitor_enter(monitor *self);
void monitor_leave(monitor *self);
void monitor_wake_and_leave(monitor *self);
void monitor_wait(monitor *self);
/* False once monotonic_ns has reached `deadline`. */
bool monitor_wait_until(monitor *self, uint64_t deadline);

#endif
