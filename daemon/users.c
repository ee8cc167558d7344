/* The table of users. */
#include "daemon/users.h"

#include <pwd.h>
#include <stdio.h>

#include "daemon/memory.h"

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

void user_look_up_name(uint32_t uid, char *name) {
    char strings[16384];
    struct passwd entry;
    struct passwd *found = NULL;
    if (getpwuid_r(uid, &entry, strings, sizeof strings, &found) == 0 && found != NULL) {
        snprintf(name, USER_NAME_BYTES, "%s", found->pw_name);
    }
}
