/* A worker's process, from spawn to reaping. One that stops answering is killed. */
#ifndef DAEMON_DEVICES_PROCESS_H
#define DAEMON_DEVICES_PROCESS_H

#include <stdbool.h>

#include "proto/error.h"
#include "worker.pb-c.h"

typedef struct server server;
typedef struct process process;

typedef struct process_end {
    gpud_error why;
    bool killed_from_outside; /* by an operator or the kernel, rather than by a fault or by us */
} process_end;

typedef struct process_handlers {
    void (*on_notice)(void *context, Worker__Notice *notice);
    /* It has been reaped and all its notices delivered. The process is freed after this. */
    void (*on_gone)(void *context, const process_end *end);
} process_handlers;

#define ORDER_WITH(kind, field, value)                                                             \
    ((Worker__Order){.base = PROTOBUF_C_MESSAGE_INIT(&worker__order__descriptor),                  \
                     .body_case = WORKER__ORDER__BODY_##kind,                                      \
                     .field = (value)})

/* `gpu` is the one GPU that it may see; with NULL it sees those that the daemon does. */
gpud_code process_start(server *daemon, const char *backend, const char *gpu,
                        const process_handlers *handlers, void *context, process **out,
                        gpud_error *error);
int process_id(const process *self);
void process_send(process *self, Worker__Order order, int fd);
/* Asks it to exit, and kills it if it is slow to. */
void process_stop(process *self);

#endif
