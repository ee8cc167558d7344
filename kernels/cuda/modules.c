/* A short list, with the most recently used first. It is the process's, as the GPU's context is. */
#include "kernels/cuda/modules.h"

#include <cuda.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "kernels/cuda/compile.h"
#include "kernels/lazy_library.h"

#define MOST_MODULES 512

// clang-format off
#define DRIVER_FUNCTIONS(X) \
    X(cuModuleLoadData) X(cuModuleUnload) X(cuModuleGetFunction) X(cuLaunchKernel) \
    X(cuGetErrorName) X(cuOccupancyMaxActiveBlocksPerMultiprocessor)
// clang-format on
LAZY_LIBRARY(driver, "libcuda.so.1", DRIVER_FUNCTIONS);

struct module {
    TAILQ_ENTRY(module) link;
    unsigned users;
    pthread_mutex_t loading; /* guards the next three until `handle` is set */
    CUmodule handle;
    CUfunction kernels[KERNEL_COUNT];
    int resident_blocks[KERNEL_COUNT];
    program steps;
};

static struct {
    int cache, capability, processors;
    pthread_mutex_t lock; /* guards the rest, and each module's `users` */
    TAILQ_HEAD(module_list, module) list;
    size_t count;
} loaded = {.lock = PTHREAD_MUTEX_INITIALIZER, .list = TAILQ_HEAD_INITIALIZER(loaded.list)};

static gpud_code check(CUresult result, const char *action, gpud_error *error) {
    const char *name = "an unknown error";
    if (result == CUDA_SUCCESS) {
        return GPUD_OK;
    }
    driver.cuGetErrorName(result, &name);
    gpud_code code = result == CUDA_ERROR_OUT_OF_MEMORY ? GPUD_NO_MEMORY : GPUD_DEVICE;
    return fail(error, code, "CUDA could not %s: %s", action, name);
}

gpud_code modules_open(int cache, gpud_error *error) {
    const enum cudaDeviceAttr wanted[] = {cudaDevAttrComputeCapabilityMajor,
                                          cudaDevAttrComputeCapabilityMinor,
                                          cudaDevAttrMultiProcessorCount};
    int values[COUNT_OF(wanted)];
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        TRY(cuda_check(cudaDeviceGetAttribute(&values[i], wanted[i], 0), "describe the GPU",
                       error));
    }
    loaded.cache = cache;
    loaded.capability = (10 * values[0]) + values[1];
    loaded.processors = values[2];
    return lazy_library_load(&driver_library, error);
}

static void destroy(module *self) {
    if (self->handle != NULL) {
        cudaDeviceSynchronize(); /* one of its kernels may still be queued */
        driver.cuModuleUnload(self->handle);
    }
    pthread_mutex_destroy(&self->loading);
    free(self);
}

void modules_close(void) {
    for (module *each = TAILQ_FIRST(&loaded.list), *next; each != NULL; each = next) {
        next = TAILQ_NEXT(each, link);
        destroy(each);
    }
    TAILQ_INIT(&loaded.list);
}

static gpud_code find_kernels(module *self, CUmodule handle, gpud_error *error) {
    static const char *const names[] = {"map", "histogram", "reduce_rows", "reduce_columns",
                                        "merge_splits"};
    reduction kind = self->steps.reduction;
    kernel_name first = kind == REDUCE_HISTOGRAM ? KERNEL_HISTOGRAM : KERNEL_REDUCE_ROWS;
    first = kind == REDUCE_NONE ? KERNEL_MAP : first;
    for (kernel_name i = first; i < (first == KERNEL_REDUCE_ROWS ? KERNEL_COUNT : first + 1); i++) {
        TRY(check(driver.cuModuleGetFunction(&self->kernels[i], handle, names[i]), "find a kernel",
                  error));
        TRY(check(driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(
                      &self->resident_blocks[i], self->kernels[i], BLOCK_THREADS, 0),
                  "size a kernel", error));
    }
    return GPUD_OK;
}

static gpud_code load(module *self, gpud_error *error) {
    void *image = NULL;
    CUmodule handle = NULL;
    TRY(cuda_check(cudaSetDevice(0), "open the GPU", error)); /* binds its context to this thread */
    TRY(compile_program(&self->steps, loaded.capability, loaded.cache, &image, error));
    gpud_code code = check(driver.cuModuleLoadData(&handle, image), "load a kernel", error);
    free(image);
    code = code == GPUD_OK ? find_kernels(self, handle, error) : code;
    if (code == GPUD_OK) {
        self->handle = handle;
    } else if (handle != NULL) {
        driver.cuModuleUnload(handle);
    }
    return code;
}

static module *find_or_add(const program *steps) {
    module *found = NULL;
    TAILQ_FOREACH (found, &loaded.list, link) {
        if (memcmp(&found->steps, steps, program_bytes(steps)) == 0) {
            TAILQ_REMOVE(&loaded.list, found, link);
            break;
        }
    }
    if (found == NULL && (found = calloc(1, sizeof *found)) != NULL) {
        memcpy(&found->steps, steps, program_bytes(steps));
        pthread_mutex_init(&found->loading, NULL);
        loaded.count++;
    }
    if (found != NULL) {
        TAILQ_INSERT_HEAD(&loaded.list, found, link);
        found->users++;
    }
    return found;
}

gpud_code module_acquire(const program *steps, module **out, gpud_error *error) {
    pthread_mutex_lock(&loaded.lock);
    module *self = find_or_add(steps);
    module *oldest = TAILQ_LAST(&loaded.list, module_list);
    bool evicting = loaded.count > MOST_MODULES && oldest != self && oldest->users == 0;
    if (evicting) {
        TAILQ_REMOVE(&loaded.list, oldest, link);
        loaded.count--;
    }
    pthread_mutex_unlock(&loaded.lock);
    if (evicting) {
        destroy(oldest);
    }
    if (self == NULL) {
        return fail_no_memory(error);
    }
    pthread_mutex_lock(&self->loading);
    gpud_code code = self->handle == NULL ? load(self, error) : GPUD_OK;
    pthread_mutex_unlock(&self->loading);
    if (code != GPUD_OK) {
        module_release(self);
    }
    *out = self;
    return code;
}

void module_release(module *self) {
    pthread_mutex_lock(&loaded.lock);
    self->users--;
    pthread_mutex_unlock(&loaded.lock);
}

uint64_t module_resident_blocks(const module *self, kernel_name kernel) {
    return max_u64((uint64_t)self->resident_blocks[kernel], 1) * (uint64_t)loaded.processors;
}

gpud_code module_launch(const module *self, kernel_name kernel, uint64_t blocks,
                        cuda_stream *stream, formula_launch *parameter, gpud_error *error) {
    unsigned grid = (unsigned)min_u64(max_u64(blocks, 1), INT32_MAX); /* the kernels stride */
    return check(driver.cuLaunchKernel(self->kernels[kernel], grid, 1, 1, BLOCK_THREADS, 1, 1, 0,
                                       stream->handle, (void *[]){parameter}, NULL),
                 "launch a kernel", error);
}
