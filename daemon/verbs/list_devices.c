/* list_devices: each device, and what the ledger holds on it. */
#include "daemon/server.h"
#include "daemon/verbs/verbs.h"

static void describe(device *self, const scheduler_device *ledger, Wire__Device *out) {
    wire__device__init(out);
    out->index = self->index;
    out->uuid = self->uuid;
    out->name = self->name;
    out->backend = (char *)self->backend;
    out->state = ledger->jobs > 0 ? "busy" : "idle";
    if (self->problem.code != GPUD_OK) {
        out->state = "down";
        out->reason = self->problem.message;
    }
    out->memory_total = self->memory_total;
    out->memory_used = ledger->memory_reserved + self->residency.idle_bytes;
    out->streams = ledger->streams;
    out->jobs = ledger->jobs;
    out->worker_pid = self->worker != NULL ? (uint32_t)process_id(self->worker) : 0;
}

void verb_list_devices(call *from) {
    server *daemon = from->server;
    Wire__Device devices[SCHEDULER_MAX_DEVICES];
    Wire__Device *listed[SCHEDULER_MAX_DEVICES];
    Wire__DeviceList list = WIRE__DEVICE_LIST__INIT;
    list.devices = listed;
    list.n_devices = daemon->scheduler.device_count;
    list.problem = daemon->discovery.problem.message;
    for (size_t i = 0; i < list.n_devices; i++) {
        describe(&daemon->devices[i], &daemon->scheduler.devices[i], &devices[i]);
        listed[i] = &devices[i];
    }
    call_reply(from, REPLY_WITH(DEVICES, devices, &list));
}
