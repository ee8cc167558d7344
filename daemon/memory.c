/* The one place where running out of memory ends a process. */
#include "daemon/memory.h"

#include <unistd.h>

#include "daemon/log.h"

void *must_have(void *allocation) {
    if (allocation == NULL) {
        log_line("out of memory; exiting");
        _exit(EXIT_FAILURE);
    }
    return allocation;
}
