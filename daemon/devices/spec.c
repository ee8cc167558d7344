/* Reads auto, cuda, cuda:0,2, cpu, cpu:4, cpu:4x1G and cpu:24G,80G. */
#include "daemon/devices/spec.h"

#include <stdio.h>
#include <string.h>

#include "proto/units.h"

static bool add_gpu(device_spec *spec, const char *item) {
    uint64_t index = 0;
    if (parse_count(item, 0, SCHEDULER_MAX_DEVICES - 1, &index, NULL) != GPUD_OK) {
        return false;
    }
    for (uint32_t i = 0; i < spec->count; i++) {
        if (spec->values[i] == index) {
            return false;
        }
    }
    spec->values[spec->count++] = index;
    return true;
}

/* An item is COUNT, COUNTxSIZE or SIZE. */
static bool add_cpus(device_spec *spec, const char *item) {
    const char *size = item;
    uint64_t count = 0;
    uint64_t memory = 0;
    if (!scan_count(&size, &count)) {
        return false;
    }
    if (*size != '\0') {
        bool counted = *size == 'x';
        count = counted ? count : 1;
        if (parse_bytes(counted ? size + 1 : item, &memory, NULL) != GPUD_OK || memory == 0) {
            return false;
        }
    }
    if (count == 0 || count > SCHEDULER_MAX_DEVICES - spec->count) {
        return false;
    }
    while (count-- > 0) {
        spec->values[spec->count++] = memory;
    }
    return true;
}

static bool parse(char *text, device_spec *spec) {
    const char *backend = strsep(&text, ":");
    if (strcmp(backend, "auto") == 0) {
        return text == NULL;
    }
    bool cuda = strcmp(backend, "cuda") == 0;
    if (!cuda && strcmp(backend, "cpu") != 0) {
        return false;
    }
    spec->kind = cuda ? SPEC_CUDA : SPEC_CPU;
    spec->count = !cuda && text == NULL;
    while (text != NULL) {
        const char *item = strsep(&text, ",");
        if (!(cuda ? add_gpu : add_cpus)(spec, item + strspn(item, " "))) {
            return false;
        }
    }
    return true;
}

gpud_code device_spec_parse(const char *text, device_spec *spec, gpud_error *error) {
    char copy[1024];
    *spec = (device_spec){.kind = SPEC_AUTO};
    if (snprintf(copy, sizeof copy, "%s", text) >= (int)sizeof copy || !parse(copy, spec)) {
        return fail(error, GPUD_INVALID,
                    "'%s' is not a list of at most %d different devices; write it like auto, "
                    "cuda:0,2, cpu, cpu:4, cpu:4x1G or cpu:24G,80G",
                    text, SCHEDULER_MAX_DEVICES);
    }
    return GPUD_OK;
}
