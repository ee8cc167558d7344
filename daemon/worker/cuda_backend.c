/* A GPU, through the CUDA runtime. The daemon names one GPU in a worker's CUDA_VISIBLE_DEVICES,
 * so it is device 0 on every thread. */
#include <stdio.h>

#include "daemon/memory.h"
#include "daemon/worker/backend.h"
#include "kernels/cuda/modules.h"
#include "proto/text.h"

struct backend_stream {
    cuda_stream stream;
    cudaEvent_t marks[MARK_COUNT];
};

/* As nvidia-smi prints it, and CUDA_VISIBLE_DEVICES accepts it. */
static void format_uuid(const cudaUUID_t *uuid, char *out, size_t size) {
    snprintf(out, size, "GPU");
    for (size_t i = 0; i < sizeof uuid->bytes; i++) {
        bool dash = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        text_append(out, size, "%s%02x", dash ? "-" : "", (unsigned char)uuid->bytes[i]);
    }
}

static gpud_code probe(found_device *devices, size_t capacity, size_t *count, gpud_error *error) {
    int visible = 0;
    TRY(cuda_check(cudaGetDeviceCount(&visible), "list the GPUs", error));
    *count = min_u64((uint64_t)visible, capacity);
    for (size_t i = 0; i < *count; i++) {
        struct cudaDeviceProp properties;
        TRY(cuda_check(cudaGetDeviceProperties(&properties, (int)i), "describe a GPU", error));
        format_uuid(&properties.uuid, devices[i].uuid, sizeof devices[i].uuid);
        snprintf(devices[i].name, sizeof devices[i].name, "%s", properties.name);
        devices[i].memory = properties.totalGlobalMem;
    }
    return GPUD_OK;
}

static gpud_code open_device(uint64_t memory, int cache, gpud_error *error) {
    TRY(cuda_check(cudaSetDevice(0), "open the GPU", error));
    TRY(modules_open(cache, error));
    cudaMemPool_t pool = NULL;
    TRY(cuda_check(cudaDeviceGetDefaultMemPool(&pool, 0), "find its memory pool", error));
    /* Without a threshold, the pool gives its memory back at every synchronisation. */
    return cuda_check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &memory),
                      "set up its memory pool", error);
}

static void close_device(void) {
    cudaDeviceSynchronize();
    modules_close();
}

static void trim(void) {
    cudaMemPool_t pool = NULL;
    if (cuda_check(cudaDeviceGetDefaultMemPool(&pool, 0), "find its memory pool", NULL) ==
        GPUD_OK) {
        cuda_check(cudaMemPoolTrimTo(pool, 0), "trim its memory pool", NULL);
    }
}

static bool is_lost(void) {
    return cudaDeviceSynchronize() != cudaSuccess;
}

static gpud_code pin(void *host, uint64_t bytes, void **alias, gpud_error *error) {
    TRY(cuda_check(cudaHostRegister(host, bytes, cudaHostRegisterMapped), "pin host memory",
                   error));
    gpud_code code = cuda_check(cudaHostGetDevicePointer(alias, host, 0), "map host memory", error);
    if (code != GPUD_OK) {
        cudaHostUnregister(host);
    }
    return code;
}

static void unpin(void *host) {
    cuda_check(cudaHostUnregister(host), "unpin host memory", NULL);
}

static void stream_destroy(backend_stream *self) {
    if (self == NULL) {
        return;
    }
    for (size_t i = 0; i < MARK_COUNT && self->marks[i] != NULL; i++) {
        cudaEventDestroy(self->marks[i]);
    }
    cuda_matmul_forget(&self->stream);
    cuda_fft_forget(&self->stream);
    if (self->stream.handle != NULL) {
        cudaStreamDestroy(self->stream.handle);
    }
    free(self);
}

static void stream_rest(backend_stream *self) {
    cuda_fft_rest(&self->stream);
}

static gpud_code stream_create(backend_stream **out, gpud_error *error) {
    backend_stream *self = NEW(backend_stream);
    cudaError_t status = cudaStreamCreateWithFlags(&self->stream.handle, cudaStreamNonBlocking);
    for (size_t i = 0; i < MARK_COUNT && status == cudaSuccess; i++) {
        status = cudaEventCreate(&self->marks[i]);
    }
    if (status != cudaSuccess) {
        stream_destroy(self);
        self = NULL;
    }
    *out = self;
    return cuda_check(status, "create a stream", error);
}

static gpud_code allocate(backend_stream *self, uint64_t bytes, void **memory, gpud_error *error) {
    return cuda_check(cudaMallocAsync(memory, bytes, self->stream.handle), "allocate GPU memory",
                      error);
}

static void release(backend_stream *self, void *memory, uint64_t bytes) {
    (void)bytes;
    cuda_check(cudaFreeAsync(memory, self->stream.handle), "free GPU memory", NULL);
}

static gpud_code copy(backend_stream *self, void *to, const void *from, uint64_t bytes,
                      gpud_error *error) {
    return cuda_check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, self->stream.handle),
                      "copy", error);
}

static gpud_code launch(backend_stream *self, const op_plan *plan, op_chunk *chunk,
                        gpud_error *error) {
    chunk->stream = &self->stream;
    return cuda_run(plan, chunk, error);
}

static gpud_code rehearse(backend_stream *self, const op_plan *plan, gpud_error *error) {
    return launch(self, plan, &(op_chunk){.rehearsal = true}, error);
}

static gpud_code mark(backend_stream *self, stream_mark which, gpud_error *error) {
    return cuda_check(cudaEventRecord(self->marks[which], self->stream.handle), "record an event",
                      error);
}

static gpud_code finish(backend_stream *self, gpud_error *error) {
    return cuda_check(cudaStreamSynchronize(self->stream.handle), "finish the work", error);
}

static gpud_code elapsed(backend_stream *self, stream_mark from, stream_mark to,
                         uint64_t *nanoseconds, gpud_error *error) {
    float milliseconds = 0;
    TRY(cuda_check(cudaEventElapsedTime(&milliseconds, self->marks[from], self->marks[to]),
                   "read a timer", error));
    *nanoseconds = milliseconds > 0 ? (uint64_t)((double)milliseconds * 1e6) : 0;
    return GPUD_OK;
}

const backend worker_backend = {
    .probe = probe,
    .open = open_device,
    .close = close_device,
    .trim = trim,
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
