/* Declares both implementations of every row in ops.def. */
#ifndef KERNELS_IMPLEMENTATIONS_H
#define KERNELS_IMPLEMENTATIONS_H

#include "kernels/op.h"

#ifdef __cplusplus
extern "C" {
#endif

#define OP(name, implementation, ...) op_function cpu_##implementation, cuda_##implementation;
#include "kernels/ops.def"
#undef OP

#ifdef __cplusplus
}
#endif

#endif
