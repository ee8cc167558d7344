/* Declares both implementations of every row in ops.def. */
#ifndef KERNELS_IMPLEMENTATIONS_H
#define KERNELS_IMPLEMENTATIONS_H

#include "kernels/op.h"

// NOLINTBEGIN(readability-redundant-declaration): rows share implementations
#define OP(name, implementation, ...) op_function cpu_##implementation, cuda_##implementation;
#include "kernels/ops.def"
#undef OP
// NOLINTEND(readability-redundant-declaration)

/* For implementations: converts `count` elements, on the chunk's stream. */
gpud_code cpu_cast(gpud_dtype from, const void *source, gpud_dtype to, void *target, uint64_t count,
                   gpud_error *error);
gpud_code cuda_cast(const op_chunk *chunk, gpud_dtype from, const void *source, gpud_dtype to,
                    void *target, uint64_t count, gpud_error *error);

#endif
