/* The CPU as a device. Its memory is separate from the host's buffers and strictly limited, so
 * that it takes the same paths through the engine and the ledger as a GPU. Work is done at once,
 * on the calling thread. */
#include <stdatomic.h>

#include "daemon/memory.h"
#include "daemon/worker/backend.h"
#include "kernels/formula/tiling.h"
#include "proto/units.h"

struct backend_stream {
    uint64_t marks[MARK_COUNT];
};

static uint64_t memory_limit;
static _Atomic uint64_t memory_in_use;

static gpud_code open_device(uint64_t memory, int cache, gpud_error *error) {
    (void)cache;
    (void)error;
    memory_limit = memory;
    return GPUD_OK;
}

static void do_nothing(void) {
}

static gpud_code rehearse(backend_stream *stream, const op_plan *plan, gpud_error *error) {
    (void)stream;
    (void)plan;
    (void)error;
    return GPUD_OK;
}

static bool is_lost(void) {
    return false;
}

static gpud_code pin(void *host, uint64_t bytes, void **alias, gpud_error *error) {
    (void)bytes;
    (void)error;
    *alias = host;
    return GPUD_OK;
}

static void unpin(void *host) {
    (void)host;
}

static gpud_code stream_create(backend_stream **stream, gpud_error *error) {
    (void)error;
    *stream = NEW(backend_stream);
    return GPUD_OK;
}

static void stream_rest(backend_stream *stream) {
    (void)stream;
}

static void stream_destroy(backend_stream *stream) {
    free(stream);
}

static void release(backend_stream *stream, void *memory, uint64_t bytes) {
    (void)stream;
    free(memory);
    memory_in_use -= bytes;
}

static gpud_code allocate(backend_stream *stream, uint64_t bytes, void **memory,
                          gpud_error *error) {
    bool fits = (memory_in_use += bytes) <= memory_limit;
    *memory = fits ? aligned_alloc(ARRAY_ALIGNMENT, round_up(bytes, ARRAY_ALIGNMENT)) : NULL;
    if (*memory == NULL) {
        release(stream, NULL, bytes);
        return fail(error, GPUD_NO_MEMORY, "cannot allocate %s on a device with %s",
                    format_bytes(bytes).text, format_bytes(memory_limit).text);
    }
    return GPUD_OK;
}

static gpud_code copy(backend_stream *stream, void *to, const void *from, uint64_t bytes,
                      gpud_error *error) {
    (void)stream;
    (void)error;
    memcpy(to, from, bytes);
    return GPUD_OK;
}

static gpud_code launch(backend_stream *stream, const op_plan *plan, op_chunk *chunk,
                        gpud_error *error) {
    (void)stream;
    return cpu_run(plan, chunk, error);
}

static gpud_code mark(backend_stream *stream, stream_mark which, gpud_error *error) {
    (void)error;
    stream->marks[which] = monotonic_ns();
    return GPUD_OK;
}

static gpud_code finish(backend_stream *stream, gpud_error *error) {
    (void)stream;
    (void)error;
    return GPUD_OK;
}

static gpud_code elapsed(backend_stream *stream, stream_mark from, stream_mark to,
                         uint64_t *nanoseconds, gpud_error *error) {
    (void)error;
    *nanoseconds = stream->marks[to] - stream->marks[from];
    return GPUD_OK;
}

const backend worker_backend = {
    .open = open_device,
    .close = do_nothing,
    .trim = do_nothing,
    .rehearse = rehearse,
    .is_lost = is_lost,
    .pin = pin,
    .unpin = unpin,
    .stream_create = stream_create,
    .stream_destroy = stream_destroy,
    .stream_rest = stream_rest,
    .allocate = allocate,
    .release = release,
    .copy = copy,
    .launch = launch,
    .mark = mark,
    .finish = finish,
    .elapsed = elapsed,
};
