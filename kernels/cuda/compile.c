/* A cache file is a header, the source, and the image. It is used only if its source is the very
 * one wanted and its checksum holds, so neither a collision nor a torn write can give wrong code.
 * Files are named by their hash modulo CACHE_FILES, which bounds the cache with no sweeping. */
#include "kernels/cuda/compile.h"

#include <cuda.h>
#include <fcntl.h>
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "kernels/cuda/generate.h"
#include "kernels/lazy_library.h"
#include "proto/files.h"

#define CACHE_FILES 4096
#define LARGEST_CACHED_IMAGE MIB

// clang-format off
#define NVRTC_FUNCTIONS(X) \
    X(nvrtcCreateProgram) X(nvrtcCompileProgram) X(nvrtcDestroyProgram) X(nvrtcGetErrorString) \
    X(nvrtcGetProgramLogSize) X(nvrtcGetProgramLog) X(nvrtcGetCUBINSize) X(nvrtcGetCUBIN) \
    X(nvrtcGetPTXSize) X(nvrtcGetPTX) X(nvrtcGetNumSupportedArchs) X(nvrtcGetSupportedArchs)
// clang-format on
LAZY_LIBRARY(nvrtc, LAZY_VERSIONED("libnvrtc.so", CUDA_MAJOR), NVRTC_FUNCTIONS);

typedef struct cache_header {
    uint64_t setting; /* a hash of all else that the image depends on */
    uint64_t source_bytes, image_bytes, checksum;
} cache_header;

typedef struct compilation {
    const char *source;
    cache_header header;
    char name[16];
    char *image;
} compilation;

/* FNV-1a. */
uint64_t hash_bytes(uint64_t hash, const void *data, size_t length) {
    for (size_t i = 0; i < length; i++) {
        hash = (hash ^ ((const unsigned char *)data)[i]) * UINT64_C(0x100000001b3);
    }
    return hash;
}

static bool read_cached(compilation *self, int fd) {
    cache_header found;
    uint64_t length = self->header.source_bytes;
    if (file_read_at(fd, &found, sizeof found, 0, "", NULL) != GPUD_OK ||
        found.setting != self->header.setting || found.source_bytes != length ||
        found.image_bytes > LARGEST_CACHED_IMAGE) {
        return false;
    }
    char *data = malloc(length + found.image_bytes);
    if (data == NULL ||
        file_read_at(fd, data, length + found.image_bytes, sizeof found, "", NULL) != GPUD_OK ||
        memcmp(data, self->source, length) != 0 ||
        hash_bytes(1, data + length, found.image_bytes) != found.checksum) {
        free(data);
        return false;
    }
    self->image = memmove(data, data + length, found.image_bytes);
    return true;
}

/* A failure only costs a later compilation. */
static void write_cached(compilation *self, int cache) {
    char draft[32];
    snprintf(draft, sizeof draft, "%s.part", self->name);
    int fd = openat(cache, draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    cache_header *header = &self->header;
    header->checksum = hash_bytes(1, self->image, header->image_bytes);
    if (file_write(fd, header, sizeof *header, "", NULL) != GPUD_OK ||
        file_write(fd, self->source, header->source_bytes, "", NULL) != GPUD_OK ||
        file_write(fd, self->image, header->image_bytes, "", NULL) != GPUD_OK ||
        renameat(cache, draft, cache, self->name) != 0) {
        unlinkat(cache, draft, 0);
    }
    file_close(&fd);
}

/* The newest architecture that NVRTC knows and the GPU can run. */
static int nearest_architecture(int capability) {
    int known[128] = {0};
    int count = 0;
    int nearest = 0;
    if (nvrtc.nvrtcGetNumSupportedArchs(&count) == NVRTC_SUCCESS && count <= (int)COUNT_OF(known)) {
        nvrtc.nvrtcGetSupportedArchs(known);
    }
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        nearest = known[i] <= capability && known[i] > nearest ? known[i] : nearest;
    }
    return nearest > 0 ? nearest : capability;
}

static gpud_code explain(nvrtcProgram unit, nvrtcResult result, gpud_error *error) {
    size_t size = 0;
    nvrtc.nvrtcGetProgramLogSize(unit, &size);
    char *log = calloc(size + 1, 1);
    if (log != NULL && size > 0) {
        nvrtc.nvrtcGetProgramLog(unit, log);
    }
    error_set(error, GPUD_UNSUPPORTED, "NVRTC could not compile the kernel (%s): %s",
              nvrtc.nvrtcGetErrorString(result), log != NULL ? log : "");
    free(log);
    return GPUD_UNSUPPORTED;
}

static gpud_code compile_unit(compilation *self, nvrtcProgram unit, int capability,
                              gpud_error *error) {
    int architecture = nearest_architecture(capability);
    bool exact = architecture == capability;
    char target[32];
    snprintf(target, sizeof target, "-arch=%s_%d", exact ? "sm" : "compute", architecture);
    /* Without fused multiply-adds, a * b + c rounds as it does in NumPy. */
    const char *options[] = {target, "-std=c++17", "--fmad=false", "-w"};
    size_t size = 0;
    nvrtcResult result = nvrtc.nvrtcCompileProgram(unit, COUNT_OF(options), options);
    if (result == NVRTC_SUCCESS) {
        result = (exact ? nvrtc.nvrtcGetCUBINSize : nvrtc.nvrtcGetPTXSize)(unit, &size);
    }
    if (result == NVRTC_SUCCESS) {
        self->image = malloc(size + 1);
        self->header.image_bytes = size;
        result = self->image == NULL
                     ? NVRTC_ERROR_OUT_OF_MEMORY
                     : (exact ? nvrtc.nvrtcGetCUBIN : nvrtc.nvrtcGetPTX)(unit, self->image);
    }
    return result == NVRTC_SUCCESS ? GPUD_OK : explain(unit, result, error);
}

static gpud_code obtain(compilation *self, int capability, int cache, gpud_error *error) {
    int headers = 0;
    uint64_t setting = hash_bytes(CUDA_VERSION, &capability, sizeof capability);
    for (; embedded_texts[headers] != NULL; headers++) {
        setting = hash_bytes(setting, embedded_texts[headers], strlen(embedded_texts[headers]));
    }
    self->header = (cache_header){setting, strlen(self->source)};
    uint64_t hash = hash_bytes(setting, self->source, self->header.source_bytes);
    snprintf(self->name, sizeof self->name, "%03x", (unsigned)((hash >> 32) % CACHE_FILES));
    int fd = openat(cache, self->name, O_RDONLY | O_CLOEXEC);
    bool cached = fd >= 0 && read_cached(self, fd);
    file_close(&fd);
    if (cached) {
        return GPUD_OK;
    }
    TRY(lazy_library_load(&nvrtc_library, error));
    nvrtcProgram unit = NULL;
    if (nvrtc.nvrtcCreateProgram(&unit, self->source, "formula.cu", headers, embedded_texts,
                                 embedded_names) != NVRTC_SUCCESS) {
        return fail_no_memory(error);
    }
    gpud_code code = compile_unit(self, unit, capability, error);
    nvrtc.nvrtcDestroyProgram(&unit);
    if (code == GPUD_OK && cache >= 0 && self->header.image_bytes <= LARGEST_CACHED_IMAGE) {
        write_cached(self, cache);
    }
    return code;
}

gpud_code compile_program(const program *steps, int capability, int cache, void **image,
                          gpud_error *error) {
    char *source = generate_source(steps);
    compilation self = {.source = source};
    gpud_code code =
        source != NULL ? obtain(&self, capability, cache, error) : fail_no_memory(error);
    free(source);
    if (code != GPUD_OK) {
        free(self.image);
        self.image = NULL;
    }
    *image = self.image;
    return code;
}
