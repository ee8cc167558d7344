/* What the engine needs from a kind of device. A worker process drives one device, through the
 * one table that its executable links. Any thread may call; one thread at a time uses a stream. */
#ifndef DAEMON_WORKER_BACKEND_H
#define DAEMON_WORKER_BACKEND_H

#include <stdbool.h>

#include "kernels/op.h"
#include "proto/error.h"

typedef struct backend_stream backend_stream;

typedef struct found_device {
    char uuid[48];
    char name[256];
    uint64_t memory;
} found_device;

/* The moments that bound a chunk's three phases. */
typedef enum stream_mark {
    MARK_BEGIN,
    MARK_COPIED_IN,
    MARK_COMPUTED,
    MARK_COPIED_OUT,
    MARK_COUNT,
} stream_mark;

typedef struct backend {
    /* Lists the devices without taking any of their memory. NULL if there is nothing to find. */
    gpud_code (*probe)(found_device *devices, size_t capacity, size_t *count, gpud_error *error);
    /* Borrows `cache`, a folder for compiled code, or -1. */
    gpud_code (*open)(uint64_t memory, int cache, gpud_error *error);
    void (*close)(void);
    /* While no job runs: gives back memory that is kept only for speed. */
    void (*trim)(void);
    /* After an error: whether only a new process can use the device again. */
    bool (*is_lost)(void);

    /* Lets the device copy to and from `host` directly, and address it as `*alias`. */
    gpud_code (*pin)(void *host, uint64_t bytes, void **alias, gpud_error *error);
    void (*unpin)(void *host);

    gpud_code (*stream_create)(backend_stream **stream, gpud_error *error);
    void (*stream_destroy)(backend_stream *stream);

    /* After a job: drops what the stream keeps for the next, if that takes much memory. */
    void (*stream_rest)(backend_stream *stream);
    /* Compiles, and whatever else a first launch would have to do. */
    gpud_code (*rehearse)(backend_stream *stream, const op_plan *plan, gpud_error *error);

    /* These take effect in the stream's order. Memory is aligned to 256 bytes. */
    gpud_code (*allocate)(backend_stream *stream, uint64_t bytes, void **memory, gpud_error *error);
    void (*release)(backend_stream *stream, void *memory, uint64_t bytes);
    gpud_code (*copy)(backend_stream *stream, void *to, const void *from, uint64_t bytes,
                      gpud_error *error);
    gpud_code (*launch)(backend_stream *stream, const op_plan *plan, op_chunk *chunk,
                        gpud_error *error);
    gpud_code (*mark)(backend_stream *stream, stream_mark mark, gpud_error *error);

    /* Waits until the stream has done all of that. */
    gpud_code (*finish)(backend_stream *stream, gpud_error *error);
    /* Nanoseconds between two marks of a finished stream. */
    gpud_code (*elapsed)(backend_stream *stream, stream_mark from, stream_mark to,
                         uint64_t *nanoseconds, gpud_error *error);
} backend;

extern const backend worker_backend;

#endif
