/* Whether the host has an NVIDIA GPU is asked of the kernel, not of the driver that may be broken.
 */
#include "daemon/devices/discovery.h"

#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "daemon/jobs/execution.h"
#include "daemon/log.h"
#include "daemon/server.h"
#include "proto/files.h"

#define RETRY_MS 30000
/* Kept out of a GPU's ledger, for the worker's context, its libraries and the driver. */
#define GPU_OVERHEAD (2 * GIB)

static bool pci_value_starts_with(const char *folder, const char *name, const char *prefix) {
    char path[PATH_MAX];
    char value[16] = "";
    FILE *file =
        path_format(path, NULL, "%s/%s", folder, name) == GPUD_OK ? fopen(path, "re") : NULL;
    if (file == NULL) {
        return false;
    }
    bool matches = fgets(value, sizeof value, file) && strncmp(value, prefix, strlen(prefix)) == 0;
    fclose(file);
    return matches;
}

static bool host_has_gpu(void) {
    /* The second is how WSL shows an NVIDIA GPU. */
    bool found =
        access("/dev/nvidiactl", F_OK) == 0 || access("/usr/lib/wsl/lib/libcuda.so.1", F_OK) == 0;
    glob_t cards;
    if (glob("/sys/bus/pci/devices/*", GLOB_NOSORT, NULL, &cards) == 0) {
        for (size_t i = 0; i < cards.gl_pathc && !found; i++) {
            found = pci_value_starts_with(cards.gl_pathv[i], "vendor", "0x10de") &&
                    pci_value_starts_with(cards.gl_pathv[i], "class", "0x03");
        }
        globfree(&cards);
    }
    return found;
}

static void add_cpu_devices(server *daemon, const device_spec *spec) {
    uint64_t host = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    for (uint32_t i = 0; i < spec->count; i++) {
        uint64_t memory = spec->values[i] > 0 ? spec->values[i] : host / 2 / spec->count;
        char uuid[16];
        snprintf(uuid, sizeof uuid, "CPU-%u", i);
        devices_add(daemon, "cpu", uuid, "CPU", memory, memory);
    }
}

static void on_notice(void *context, Worker__Notice *notice) {
    server *daemon = context;
    const device_spec *spec = &daemon->config->devices;
    if (notice->body_case != WORKER__NOTICE__BODY_FOUND || daemon->scheduler.device_count > 0) {
        return;
    }
    const Worker__Found *found = notice->found;
    for (uint32_t i = 0; i < spec->count; i++) {
        if (spec->values[i] >= found->n_devices) {
            error_set(&daemon->discovery.problem, GPUD_DEVICE,
                      "--devices names GPU %" PRIu64 ", but CUDA sees only %zu", spec->values[i],
                      found->n_devices);
            return;
        }
    }
    size_t count = spec->count > 0 ? spec->count : min_u64(found->n_devices, SCHEDULER_MAX_DEVICES);
    for (size_t i = 0; i < count; i++) {
        const Wire__Device *gpu = found->devices[spec->count > 0 ? spec->values[i] : i];
        devices_add(daemon, "cuda", gpu->uuid, gpu->name, gpu->memory_total,
                    gpu->memory_total - min_u64(GPU_OVERHEAD, gpu->memory_total / 2));
    }
    daemon->discovery.problem = (gpud_error){0};
}

static void probe_gpus(uv_timer_t *timer);

static void end_search(server *daemon, const gpud_error *why_none) {
    discovery *self = &daemon->discovery;
    if (daemon->stopping) {
        return;
    }
    if (daemon->scheduler.device_count == 0) {
        if (self->problem.code == GPUD_OK) {
            error_set(&self->problem, GPUD_DEVICE,
                      "no GPU can be used: %s; mend that, or start gpud with --devices cpu",
                      why_none->message);
        }
        if (!daemon->serving) {
            log_line("%s", self->problem.message);
        }
        uv_timer_start(&self->retry, probe_gpus, RETRY_MS, 0);
    }
    execution_wake(daemon);
    server_begin_serving(daemon);
}

static void on_gone(void *context, const process_end *end) {
    server *daemon = context;
    daemon->discovery.probe = NULL;
    end_search(daemon, &end->why);
}

static void probe_gpus(uv_timer_t *timer) {
    static const process_handlers handlers = {on_notice, on_gone};
    server *daemon = timer->data;
    process **probe = &daemon->discovery.probe;
    gpud_error error = {GPUD_UNSUPPORTED, "this gpud was built without CUDA"};
    if (!GPUD_HAS_CUDA ||
        process_start(daemon, "cuda", NULL, &handlers, daemon, probe, &error) != GPUD_OK) {
        end_search(daemon, &error);
        return;
    }
    Wire__Empty empty = WIRE__EMPTY__INIT;
    process_send(*probe, ORDER_WITH(PROBE, probe, &empty), -1);
}

void discovery_start(server *daemon) {
    const device_spec *spec = &daemon->config->devices;
    server_init_timer(daemon, &daemon->discovery.retry, daemon);
    if (spec->kind == SPEC_CUDA || (spec->kind == SPEC_AUTO && host_has_gpu())) {
        probe_gpus(&daemon->discovery.retry);
        return;
    }
    if (spec->kind == SPEC_AUTO) {
        log_line("this host has no NVIDIA GPU, so jobs run on the CPU");
    }
    add_cpu_devices(daemon, spec->kind == SPEC_CPU ? spec : &(device_spec){.count = 1});
    server_begin_serving(daemon);
}

void discovery_stop(server *daemon) {
    uv_timer_stop(&daemon->discovery.retry);
    if (daemon->discovery.probe != NULL) {
        process_stop(daemon->discovery.probe);
    }
}
