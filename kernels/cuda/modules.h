/* The generated kernels that are loaded on the GPU, found by their programs. Any thread may call. A
 * compilation holds up only those who want the same program. */
#ifndef KERNELS_CUDA_MODULES_H
#define KERNELS_CUDA_MODULES_H

#include "kernels/cuda/formula_launch.h"
#include "kernels/cuda/stream.h"
#include "kernels/formula/formula.h"

typedef struct module module;

/* Those of formula_kernels.cuh. A module has the first, the second, or the other three. */
typedef enum kernel_name {
    KERNEL_MAP,
    KERNEL_HISTOGRAM,
    KERNEL_REDUCE_ROWS,
    KERNEL_REDUCE_COLUMNS,
    KERNEL_MERGE_SPLITS,
    KERNEL_COUNT,
} kernel_name;

/* Borrows `cache`, the folder for compiled kernels. */
gpud_code modules_open(int cache, gpud_error *error);
void modules_close(void);

gpud_code module_acquire(const program *steps, module **out, gpud_error *error);
void module_release(module *self);

/* How many blocks of that kernel fill the GPU. */
uint64_t module_resident_blocks(const module *self, kernel_name kernel);
gpud_code module_launch(const module *self, kernel_name kernel, uint64_t blocks,
                        cuda_stream *stream, formula_launch *parameter, gpud_error *error);

#endif
