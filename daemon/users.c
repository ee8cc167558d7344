/* The table of users. */
#include "daemon/users.h"

#include <pwd.h>
#include <stdio.h>
#include <sys/resource.h>

#include "daemon/memory.h"
#include "proto/bounds.h"

user *users_get(id_map *users, uint32_t uid) {
    user *found = id_map_get(users, uid);
    if (found == NULL) {
        found = NEW(user);
        found->uid = uid;
        snprintf(found->name, sizeof found->name, "%u", uid);
        scheduler_user_init(&found->order);
        id_map_put(users, uid, found);
    }
    return found;
}

gpud_code user_check_descriptors(const user *self, uint64_t more_buffers, gpud_error *error) {
    /* An upload through a buffer has a file open for each array. */
    uint64_t held = self->connections + ((self->buffers + more_buffers) * (1 + MAX_INPUTS));
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0 && held > files.rlim_cur / 2) {
        return fail(
            error, GPUD_LIMIT,
            "your clients would take over half of the daemon's %llu open files; run fewer at once",
            (unsigned long long)files.rlim_cur);
    }
    return GPUD_OK;
}

void user_look_up_name(uint32_t uid, char *name) {
    char strings[16384];
    struct passwd entry;
    struct passwd *found = NULL;
    if (getpwuid_r(uid, &entry, strings, sizeof strings, &found) == 0 && found != NULL) {
        snprintf(name, USER_NAME_BYTES, "%s", found->pw_name);
    }
}
