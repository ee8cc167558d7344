/* Only a worker that cannot start takes its device down. One that dies later is simply replaced. */
#include "daemon/devices/device.h"

#include <stdio.h>
#include <string.h>

#include "daemon/connections/buffer.h"
#include "daemon/jobs/execution.h"
#include "daemon/log.h"
#include "daemon/server.h"
#include "proto/units.h"

#define FIRST_RETRY_MS 500
#define LONGEST_RETRY_MS 60000

void devices_add(server *daemon, const char *backend, const char *uuid, const char *name,
                 uint64_t memory_total, uint64_t memory_usable) {
    const config *settings = daemon->config;
    if (settings->device_memory > 0) {
        memory_usable = min_u64(memory_usable, settings->device_memory);
    }
    uint32_t index =
        scheduler_add_device(&daemon->scheduler, memory_usable, (uint32_t)settings->streams);
    device *self = &daemon->devices[index];
    *self = (device){
        .server = daemon, .index = index, .backend = backend, .memory_total = memory_total};
    snprintf(self->uuid, sizeof self->uuid, "%s", uuid);
    snprintf(self->name, sizeof self->name, "%s", name);
    server_init_timer(daemon, &self->timer, self);
    residency_init(self);
    log_line("device %u: %s (%s), with %s for jobs", index, name, uuid,
             format_bytes(memory_usable).text);
}

static void stop_worker(device *self) {
    if (self->worker != NULL) {
        self->state = WORKER_STOPPING;
        process_stop(self->worker);
    }
}

void devices_stop(server *daemon) {
    for (uint32_t i = 0; i < daemon->scheduler.device_count; i++) {
        uv_timer_stop(&daemon->devices[i].timer);
        stop_worker(&daemon->devices[i]);
    }
}

static bool is_idle(const device *self) {
    return self->state == WORKER_READY && self->server->scheduler.devices[self->index].jobs == 0;
}

void devices_stand_by(server *daemon) {
    Wire__Empty empty = WIRE__EMPTY__INIT;
    for (uint32_t i = 0; i < daemon->scheduler.device_count; i++) {
        if (is_idle(&daemon->devices[i])) {
            process_send(daemon->devices[i].worker, ORDER_WITH(STAND_BY, stand_by, &empty), -1);
            return;
        }
    }
}

static void on_idle_timer(uv_timer_t *timer) {
    if (is_idle(timer->data)) {
        stop_worker(timer->data);
    }
}

void device_note_release(device *self) {
    if (is_idle(self)) {
        uv_timer_start(&self->timer, on_idle_timer, self->server->config->worker_idle_ms, 0);
    }
}

static void on_retry_timer(uv_timer_t *timer) {
    device *self = timer->data;
    scheduler_set_device_up(&self->server->scheduler, self->index, true);
    execution_wake(self->server);
}

static void go_down(device *self, const gpud_error *why) {
    error_set(&self->problem, GPUD_DEVICE, "its worker cannot start: %s", why->message);
    log_line("device %u is down: %s", self->index, self->problem.message);
    scheduler_set_device_up(&self->server->scheduler, self->index, false);
    uint64_t delay = (uint64_t)FIRST_RETRY_MS << min_u64(self->failed_starts++, 10);
    uv_timer_start(&self->timer, on_retry_timer, min_u64(delay, LONGEST_RETRY_MS), 0);
    execution_evacuate(self, NULL);
}

static void on_notice(void *context, Worker__Notice *notice) {
    device *self = context;
    if (notice->body_case == WORKER__NOTICE__BODY_READY && self->state == WORKER_STARTING) {
        self->state = WORKER_READY;
        self->failed_starts = 0;
        self->problem = (gpud_error){0};
        execution_start_placed(self);
        device_note_release(self);
    } else if (notice->body_case == WORKER__NOTICE__BODY_TRANSFER) {
        execution_take_question(self, notice->transfer);
    } else if (notice->body_case == WORKER__NOTICE__BODY_OUTCOME) {
        execution_take_outcome(self, notice->outcome);
    }
}

static void on_gone(void *context, const process_end *end) {
    device *self = context;
    worker_state was = self->state;
    self->state = WORKER_NONE;
    self->worker = NULL;
    residency_forget_all(self);
    if (was == WORKER_STARTING) {
        go_down(self, &end->why);
        return;
    }
    if (was == WORKER_READY) {
        log_line("the worker of device %u died: %s", self->index, end->why.message);
    }
    execution_evacuate(self, was == WORKER_READY ? end : NULL);
}

static void start_worker(device *self) {
    static const process_handlers handlers = {on_notice, on_gone};
    server *daemon = self->server;
    const char *gpu = strcmp(self->backend, "cuda") == 0 ? self->uuid : NULL;
    gpud_error error;
    if (process_start(daemon, self->backend, gpu, &handlers, self, &self->worker, &error) !=
        GPUD_OK) {
        go_down(self, &error);
        return;
    }
    self->state = WORKER_STARTING;
    self->workers_started++;
    Worker__Open settings = WORKER__OPEN__INIT;
    settings.memory = daemon->scheduler.devices[self->index].memory;
    settings.slots = daemon->scheduler.devices[self->index].streams;
    settings.stall_timeout_ms = daemon->config->stall_timeout_ms;
    /* The kernel would end a whole worker, and not just one job, for taking too much. */
    settings.verify_memory = uv_get_total_memory() / 4 / daemon->scheduler.device_count;
    settings.min_free_space = daemon->config->min_free_space;
    process_send(self->worker, ORDER_WITH(OPEN, open, &settings), daemon->spool.folder);
}

bool device_prepare(device *self) {
    if (self->state == WORKER_NONE) {
        start_worker(self);
    }
    return self->state == WORKER_READY;
}

static Worker__Ring describe_ring(const buffer *ring) {
    Worker__Ring described = WORKER__RING__INIT;
    described.id = ring->id;
    described.bytes = ring->bytes;
    return described;
}

void device_lend_ring(device *self, buffer *ring) {
    if (ring->lent_to[self->index] != self->workers_started) {
        ring->lent_to[self->index] = self->workers_started;
        Worker__Ring described = describe_ring(ring);
        process_send(self->worker, ORDER_WITH(ADD_RING, add_ring, &described), ring->fd);
    }
}

void devices_take_back_ring(server *daemon, const buffer *ring) {
    Worker__Ring described = describe_ring(ring);
    for (uint32_t i = 0; i < daemon->scheduler.device_count; i++) {
        device *each = &daemon->devices[i];
        if (each->worker != NULL && ring->lent_to[i] == each->workers_started) {
            process_send(each->worker, ORDER_WITH(DROP_RING, drop_ring, &described), -1);
        }
    }
}
