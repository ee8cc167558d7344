/* The --devices option. */
#ifndef DAEMON_DEVICES_SPEC_H
#define DAEMON_DEVICES_SPEC_H

#include "proto/error.h"
#include "scheduler/scheduler.h"

typedef enum spec_kind {
    SPEC_AUTO,
    SPEC_CUDA,
    SPEC_CPU,
} spec_kind;

typedef struct device_spec {
    spec_kind kind;
    uint32_t count; /* for CUDA, 0 is every GPU */
    /* Each GPU's index, or each CPU device's memory, with 0 for the default. */
    uint64_t values[SCHEDULER_MAX_DEVICES];
} device_spec;

gpud_code device_spec_parse(const char *text, device_spec *spec, gpud_error *error);

#endif
