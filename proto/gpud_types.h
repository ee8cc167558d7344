/* The plain types that libgpud's callers, the protocol and the daemon share.
 *
 * Every number here is public and travels on the wire: add new ones, never change one. */
#ifndef GPUD_TYPES_H
#define GPUD_TYPES_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GPUD_API __attribute__((visibility("default")))

typedef enum gpud_code {
    GPUD_OK = 0,
    GPUD_INVALID = 1,      /* bad usage or bad input */
    GPUD_NOT_FOUND = 2,    /* no such job, result or operation */
    GPUD_DENIED = 3,       /* it belongs to someone else */
    GPUD_UNREACHABLE = 4,  /* no daemon, or it went away */
    GPUD_JOB_FAILED = 5,   /* the job has not completed */
    GPUD_LIMIT = 6,        /* a quota or a documented limit */
    GPUD_NO_SPACE = 7,     /* a disk is full */
    GPUD_NO_MEMORY = 8,    /* host or device memory ran out */
    GPUD_IO = 9,           /* a file could not be read or written */
    GPUD_DEVICE = 10,      /* a device or its driver failed */
    GPUD_UNSUPPORTED = 11, /* the other side is too old or too new */
    GPUD_PROTOCOL = 12,    /* the other side broke the protocol */
    GPUD_INTERRUPTED = 13, /* cancelled, or gpud_interrupt was called */
} gpud_code;

/* A code for programs and one line, without control characters, for people. */
typedef struct gpud_error {
    gpud_code code;
    char message[508];
} gpud_error;

typedef enum gpud_dtype {
    GPUD_DTYPE_NONE = 0,
    GPUD_BOOL = 1,
    GPUD_INT8 = 2,
    GPUD_INT16 = 3,
    GPUD_INT32 = 4,
    GPUD_INT64 = 5,
    GPUD_UINT8 = 6,
    GPUD_UINT16 = 7,
    GPUD_UINT32 = 8,
    GPUD_UINT64 = 9,
    GPUD_FLOAT16 = 10,
    GPUD_FLOAT32 = 11,
    GPUD_FLOAT64 = 12,
    GPUD_COMPLEX64 = 13,
    GPUD_COMPLEX128 = 14,
} gpud_dtype;

#define GPUD_MAX_RANK 64

/* Elements are little-endian and in C order. Rank 0 is a single value. */
typedef struct gpud_array_type {
    gpud_dtype dtype;
    uint32_t rank;
    uint64_t shape[GPUD_MAX_RANK];
} gpud_array_type;

typedef enum gpud_state {
    GPUD_STATE_NONE = 0,
    GPUD_PENDING = 1,
    GPUD_RUNNING = 2,
    GPUD_COMPLETED = 3,
    GPUD_FAILED = 4,
    GPUD_CANCELLED = 5,
    GPUD_TIMEOUT = 6,
    GPUD_OUT_OF_MEMORY = 7,
} gpud_state;

typedef enum gpud_kind {
    GPUD_KIND_NONE = 0,
    GPUD_KIND_OP = 1,
    GPUD_KIND_KERNEL = 2,
    GPUD_KIND_COMMAND = 3,
} gpud_kind;

/* Names are static strings, "unknown" for a number that this version does not know. Parsing
 * ignores letter case, and gives the type's NONE for an unknown name. */
GPUD_API const char *gpud_dtype_name(gpud_dtype dtype);
GPUD_API gpud_dtype gpud_dtype_parse(const char *name);
GPUD_API const char *gpud_state_name(gpud_state state);
GPUD_API gpud_state gpud_state_parse(const char *name);
GPUD_API const char *gpud_kind_name(gpud_kind kind);
GPUD_API gpud_kind gpud_kind_parse(const char *name);

/* Bytes in one element, or 0 for an unknown dtype. */
GPUD_API uint32_t gpud_dtype_size(gpud_dtype dtype);

#ifdef __cplusplus
}
#endif

#endif
