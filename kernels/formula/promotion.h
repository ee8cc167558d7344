/* NumPy 2's rules for the type of a result. */
#ifndef KERNELS_FORMULA_PROMOTION_H
#define KERNELS_FORMULA_PROMOTION_H

#include "proto/array.h"

/* bool and the integers. */
bool dtype_is_whole(gpud_dtype dtype);
/* numpy.promote_types. */
gpud_dtype dtype_promote(gpud_dtype a, gpud_dtype b);
/* With a Python number, which has a kind but no size of its own. */
gpud_dtype dtype_promote_weak(gpud_dtype array, gpud_dtype number);
/* The smallest float that holds it; floats and complex types stay as they are. */
gpud_dtype dtype_as_inexact(gpud_dtype dtype);
/* The type of a complex type's parts; others stay as they are. */
gpud_dtype dtype_as_real(gpud_dtype dtype);
/* The type of a sum: 64 bits for integers. */
gpud_dtype dtype_of_sum(gpud_dtype dtype);

#endif
