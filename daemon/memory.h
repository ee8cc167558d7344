/* Allocation for the daemon and its workers. Every request's size is bounded before it gets here,
 * so a failure means that the host is out of memory. The process then exits, which loses no
 * acknowledged job. */
#ifndef DAEMON_MEMORY_H
#define DAEMON_MEMORY_H

#include <stdlib.h>
#include <string.h>

/* Returns `allocation`, and does not return if that is NULL. */
__attribute__((returns_nonnull)) void *must_have(void *allocation);

#define NEW(type) ((type *)must_have(calloc(1, sizeof(type))))
#define NEW_ARRAY(type, count) ((type *)must_have(calloc((count) + 1, sizeof(type))))
#define COPY_STRING(text) ((char *)must_have(strdup(text)))

#endif
