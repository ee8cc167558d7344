/* The moment is long enough for a small job on a GPU that has been idle. */
#include "proto/spin.h"

#include <sched.h>

#include "proto/basics.h"

#define SPIN_NS 1000000
#define LEAST_CORES 4 /* the client, the daemon, and two threads of a worker */

uint64_t spin_deadline(void) {
    static _Atomic int cores;
    cpu_set_t allowed;
    if (cores == 0) {
        cores =
            sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
    }
    return cores >= LEAST_CORES ? monotonic_ns() + SPIN_NS : 0;
}

bool spin_goes_on(uint64_t deadline) {
    if (monotonic_ns() >= deadline) {
        return false;
    }
    sched_yield();
    return true;
}
