/* The protocol's versions and fixed limits. docs/protocol.md lists them for users. */
#ifndef PROTO_BOUNDS_H
#define PROTO_BOUNDS_H

#include <stdint.h>

#define KIB ((uint64_t)1 << 10)
#define MIB ((uint64_t)1 << 20)
#define GIB ((uint64_t)1 << 30)

#define PROTOCOL_OLDEST 1
#define PROTOCOL_NEWEST 1

#define MAX_INPUTS 16
#define MAX_OUTPUTS 4
#define MAX_OPTIONS 16
#define MAX_NAME_BYTES 256
#define MAX_LABEL_BYTES 256
#define MAX_KEY_BYTES 64
#define MAX_REPEAT 1000000 /* a worker keeps every run's times, to find the median */

/* Above this size, pinning a ring costs less than copying through two sockets. */
#define MAX_INLINE_BYTES (64 * KIB)
/* Room for MAX_INPUTS inline arrays, or a page of the longest possible jobs. */
#define MAX_FRAME_BYTES (8 * MIB)
#define MAX_REQUEST_BYTES (2 * MIB)
#define MAX_JOBS_PER_PAGE 1000

/* A ring is pinned while a worker holds it. The least holds a chunk of the widest operation. */
#define MIN_RING_BYTES (256 * KIB)
#define MAX_RING_BYTES (64 * MIB)
#define MAX_BUFFERS_PER_CONNECTION 8
#define MAX_CALLS_PER_CONNECTION 1024

/* Small enough that sums over a job's arrays cannot overflow. */
#define MAX_ARRAY_BYTES ((uint64_t)1 << 56)

#endif
