/* Waking a sleeping core takes longer than a small job does. So a process that expects a message
 * very soon polls for a moment before it sleeps, unless the host has no core to spare. */
#ifndef PROTO_SPIN_H
#define PROTO_SPIN_H

#include <stdbool.h>
#include <stdint.h>

uint64_t spin_deadline(void);
/* Lets any other thread that wants this core have it first. */
bool spin_goes_on(uint64_t deadline);

#endif
