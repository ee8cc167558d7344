/* The names of job states and kinds, as users and the database see them. */
#include <strings.h>

#include "proto/basics.h"
#include "proto/gpud_types.h"

static const char *const state_names[] = {
    "unknown", "PENDING", "RUNNING", "COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "OUT_OF_MEMORY",
};
static const char *const kind_names[] = {"unknown", "op", "kernel", "command"};

static unsigned find_name(const char *const *names, size_t count, const char *name) {
    for (unsigned i = 1; i < count; i++) {
        if (strcasecmp(names[i], name) == 0) {
            return i;
        }
    }
    return 0;
}

const char *gpud_state_name(gpud_state state) {
    return state_names[(size_t)state < COUNT_OF(state_names) ? state : 0];
}

gpud_state gpud_state_parse(const char *name) {
    return (gpud_state)find_name(state_names, COUNT_OF(state_names), name);
}

const char *gpud_kind_name(gpud_kind kind) {
    return kind_names[(size_t)kind < COUNT_OF(kind_names) ? kind : 0];
}

gpud_kind gpud_kind_parse(const char *name) {
    return (gpud_kind)find_name(kind_names, COUNT_OF(kind_names), name);
}
