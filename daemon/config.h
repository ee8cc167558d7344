/* The daemon's settings: defaults, then the config file, then the command line.
 * docs/administration.md describes each. */
#ifndef DAEMON_CONFIG_H
#define DAEMON_CONFIG_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#include "daemon/devices/spec.h"

#define NO_GROUP ((gid_t) - 1)

typedef struct config {
    char state_dir[PATH_MAX];
    char socket[PATH_MAX];
    char worker_dir[PATH_MAX];
    char user[PATH_MAX];
    gid_t admin_group;
    device_spec devices;

    uint64_t streams;
    uint64_t device_memory; /* 0: all of it */
    uint64_t worker_idle_ms, worker_timeout_ms, stall_timeout_ms;
    uint64_t idle_exit_ms; /* 0: never */

    uint64_t jobs_per_user, connections_per_user, shared_memory_per_user;
    uint64_t spool_per_user, min_free_space;
    uint64_t result_age_ms, history_age_ms, history_per_user, sweep_interval_ms;
} config;

/* Sets the defaults and reads `path`. With NULL it reads the default file, if there is one. A
 * private daemon has defaults and a file of its own. */
gpud_code config_load(config *self, const char *path, bool private, gpud_error *error);
gpud_code config_set(config *self, const char *key, const char *value, gpud_error *error);
/* Fills in the paths that nobody chose. */
gpud_code config_complete(config *self, gpud_error *error);

#endif
