/* The main thread takes orders and never waits for the device. Jobs run in slots, each a thread
 * that the scheduler gives to one job at a time. */
#include "daemon/worker/engine.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "daemon/log.h"
#include "daemon/memory.h"
#include "daemon/worker/rings.h"
#include "daemon/worker/runner.h"
#include "proto/files.h"
#include "proto/spin.h"
#include "scheduler/scheduler.h"

#define KERNEL_CACHE "../kernels" /* beside the spool */

typedef struct slot {
    pthread_t thread;
    workbench bench;
    monitor monitor;   /* guards the rest, and keeps `job` alive */
    task *_Atomic job; /* may be watched without the lock */
    uint64_t spin_until;
    bool closing;
} slot;

typedef struct engine {
    worker_context context;
    rings *rings;
    slot *slots;
    uint32_t slot_count;
} engine;

static const gpud_error cancelled = {GPUD_INTERRUPTED, "cancelled"};

/* With the slot's lock held, like monitor_wait. */
static void wait_for_job(slot *self) {
    uint64_t deadline = self->spin_until;
    self->spin_until = 0;
    if (deadline == 0) {
        monitor_wait(&self->monitor);
        return;
    }
    monitor_leave(&self->monitor);
    while (self->job == NULL && spin_goes_on(deadline)) {
    }
    monitor_enter(&self->monitor);
}

static void *run_slot(void *context) {
    slot *self = context;
    for (;;) {
        monitor_enter(&self->monitor);
        while (self->job == NULL && !self->closing) {
            wait_for_job(self);
        }
        task *job = self->job;
        monitor_leave(&self->monitor);
        if (job == NULL) {
            return NULL;
        }
        run_result result;
        runner_run(job, &self->bench, &result);
        /* The daemon may fill the slot again as soon as it has the report. */
        monitor_enter(&self->monitor);
        self->job = NULL;
        bool silent = self->closing && !job->saving;
        monitor_leave(&self->monitor);
        if (!silent) {
            runner_report(job, &result);
        }
        task_destroy(job);
    }
}

static void start_job(engine *self, Worker__Order *order) {
    slot *target = &self->slots[order->start->slot % self->slot_count];
    task *job = task_create(&self->context, order, rings_find(self->rings, order->start->ring));
    monitor_enter(&target->monitor);
    target->job = job;
    monitor_wake_and_leave(&target->monitor);
}

/* Passes on an answer to a transfer or, without one, cancels. The job may have just ended. */
static void tell_job(engine *self, uint64_t id, const Worker__Answer *answer) {
    for (uint32_t i = 0; i < self->slot_count; i++) {
        slot *each = &self->slots[i];
        monitor_enter(&each->monitor);
        if (each->job != NULL && each->job->start->job == id) {
            if (answer != NULL) {
                task_take_answer(each->job, answer->transfer);
            } else {
                task_stop(each->job, &cancelled);
            }
        }
        monitor_leave(&each->monitor);
    }
}

static void send_pong(engine *self) {
    Wire__Empty empty = WIRE__EMPTY__INIT;
    Worker__Notice notice = WORKER__NOTICE__INIT;
    notice.body_case = WORKER__NOTICE__BODY_PONG;
    notice.pong = &empty;
    uplink_send(self->context.uplink, &notice);
}

static void trim_if_idle(engine *self) {
    bool idle = true;
    for (uint32_t i = 0; i < self->slot_count; i++) {
        monitor_enter(&self->slots[i].monitor);
        idle = idle && self->slots[i].job == NULL;
        monitor_leave(&self->slots[i].monitor);
    }
    if (idle) {
        self->context.device->trim();
    }
}

/* Takes over `order` and `fd`. */
static void obey(engine *self, Worker__Order *order, int fd) {
    switch (order->body_case) {
    case WORKER__ORDER__BODY_START:
        start_job(self, order);
        return;
    case WORKER__ORDER__BODY_CANCEL:
        tell_job(self, order->cancel->id, NULL);
        break;
    case WORKER__ORDER__BODY_ANSWER:
        tell_job(self, order->answer->job, order->answer);
        break;
    case WORKER__ORDER__BODY_ADD_RING:
        rings_add(self->rings, order->add_ring->id, fd, order->add_ring->bytes);
        break;
    case WORKER__ORDER__BODY_DROP_RING:
        rings_drop(self->rings, order->drop_ring->id);
        break;
    case WORKER__ORDER__BODY_STAND_BY:
        monitor_enter(&self->slots[0].monitor);
        self->slots[0].spin_until = self->context.uplink->spin_until = spin_deadline();
        monitor_wake_and_leave(&self->slots[0].monitor);
        break;
    case WORKER__ORDER__BODY_EVICT:
        residents_evict(self->context.residents, order->evict);
        break;
    default:
        send_pong(self);
        trim_if_idle(self);
        break;
    }
    message_free(order);
}

static void close_slots(engine *self) {
    for (uint32_t i = 0; i < self->slot_count; i++) {
        slot *each = &self->slots[i];
        monitor_enter(&each->monitor);
        each->closing = true;
        if (each->job != NULL && !each->job->saving) {
            task_stop(each->job, &cancelled);
        }
        monitor_wake_and_leave(&each->monitor);
    }
    for (uint32_t i = 0; i < self->slot_count; i++) {
        pthread_join(self->slots[i].thread, NULL);
        workbench_destroy(&self->slots[i].bench, self->context.device);
        monitor_destroy(&self->slots[i].monitor);
    }
    free(self->slots);
}

static gpud_code serve(const backend *device, uplink *link, const Worker__Open *settings, int spool,
                       gpud_error *error) {
    residents *kept = NULL;
    mkdirat(spool, KERNEL_CACHE, 0700);
    int cache = openat(spool, KERNEL_CACHE, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    TRY(device->open(settings->memory, cache, error));
    TRY(residents_create(device, &kept, error));
    engine self = {.context = {device, link, spool, settings, kept},
                   .rings = rings_create(device),
                   .slots = NEW_ARRAY(slot, settings->slots),
                   .slot_count = settings->slots};
    for (uint32_t i = 0; i < self.slot_count; i++) {
        self.slots[i].bench = workbench_make();
        monitor_init(&self.slots[i].monitor);
        self.slots[i].thread = thread_start(run_slot, &self.slots[i]);
    }
    Worker__Ready ready = WORKER__READY__INIT;
    ready.release = GPUD_RELEASE;
    Worker__Notice notice = WORKER__NOTICE__INIT;
    notice.body_case = WORKER__NOTICE__BODY_READY;
    notice.ready = &ready;
    uplink_send(link, &notice);

    int fd = -1;
    for (Worker__Order *order; self.slot_count > 0 && (order = uplink_receive(link, &fd));) {
        obey(&self, order, fd);
    }
    close_slots(&self);
    rings_destroy(self.rings);
    residents_destroy(kept);
    device->close();
    file_close(&cache);
    return GPUD_OK;
}

static gpud_code probe(const backend *device, uplink *link, gpud_error *error) {
    found_device devices[SCHEDULER_MAX_DEVICES];
    Wire__Device wires[SCHEDULER_MAX_DEVICES];
    Wire__Device *listed[SCHEDULER_MAX_DEVICES];
    Worker__Found found = WORKER__FOUND__INIT;
    found.release = GPUD_RELEASE;
    found.devices = listed;
    if (device->probe != NULL) {
        TRY(device->probe(devices, COUNT_OF(devices), &found.n_devices, error));
    }
    for (size_t i = 0; i < found.n_devices; i++) {
        listed[i] = &wires[i];
        wire__device__init(&wires[i]);
        wires[i].index = (uint32_t)i;
        wires[i].uuid = devices[i].uuid;
        wires[i].name = devices[i].name;
        wires[i].memory_total = devices[i].memory;
    }
    Worker__Notice notice = WORKER__NOTICE__INIT;
    notice.body_case = WORKER__NOTICE__BODY_FOUND;
    notice.found = &found;
    uplink_send(link, &notice);
    return GPUD_OK;
}

int engine_main(const backend *device) {
    struct stat status;
    if (fstat(WORKER_SOCKET_FD, &status) != 0 || !S_ISSOCK(status.st_mode)) {
        log_line("this program is started by gpud, not by hand");
        return 2;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGXFSZ, SIG_IGN);
    uplink link;
    uplink_open(&link);
    int fd = -1;
    gpud_error error = {0};
    Worker__Order *first = uplink_receive(&link, &fd);
    if (first != NULL && (first->body_case == WORKER__ORDER__BODY_OPEN
                              ? serve(device, &link, first->open, fd, &error)
                              : probe(device, &link, &error)) != GPUD_OK) {
        uplink_send_broken(&link, &error);
    }
    message_free(first);
    file_close(&fd);
    uplink_close(&link);
    return error.code == GPUD_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
