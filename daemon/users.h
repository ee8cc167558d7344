/* What the daemon knows of each Unix user it has met, and what they hold against their limits.
 * A user lives as long as the daemon. */
#ifndef DAEMON_USERS_H
#define DAEMON_USERS_H

#include <stdbool.h>

#include "daemon/id_map.h"
#include "proto/error.h"
#include "scheduler/scheduler.h"

#define USER_NAME_BYTES 128

typedef struct user {
    uint32_t uid;
    char name[USER_NAME_BYTES]; /* the uid in digits until it is known */
    bool looked_up;
    scheduler_user order;
    LIST_HEAD(, named_array) arrays;
    uint64_t connections, buffers, jobs, array_count;
    uint64_t spool_bytes, shared_memory_bytes, request_bytes;
} user;

user *users_get(id_map *users, uint32_t uid);

/* Keeps one user to half of the daemon's file descriptors. */
gpud_code user_check_descriptors(const user *self, uint64_t more_buffers, gpud_error *error);

/* May wait for a directory service. Leaves `name` alone if the uid has none. */
void user_look_up_name(uint32_t uid, char *name);

#endif
