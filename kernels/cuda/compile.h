/* Compiles a program with NVRTC, through a cache on disk. It needs no GPU, and takes no lock. */
#ifndef KERNELS_CUDA_COMPILE_H
#define KERNELS_CUDA_COMPILE_H

#include "kernels/formula/formula.h"

/* `cache` is a folder's descriptor, or -1. `capability` is such as 90. `*image` is a cubin, or PTX
 * for a GPU newer than NVRTC, and is the caller's to free. */
gpud_code compile_program(const program *steps, int capability, int cache, void **image,
                          gpud_error *error);

uint64_t hash_bytes(uint64_t hash, const void *data, size_t length);

/* The headers that generated code includes, embedded by the build. The lists end in NULL. */
extern const char *const embedded_names[];
extern const char *const embedded_texts[];

#endif
