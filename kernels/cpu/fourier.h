/* KISS FFT in double precision, which distributions ship only as a C++ template. */
#ifndef KERNELS_CPU_FOURIER_H
#define KERNELS_CPU_FOURIER_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* In place, on pairs of doubles. The inverse is scaled by 1 / length. False if memory ran out. */
bool fourier_transform_rows(double *values, size_t rows, size_t length, bool inverse);

#ifdef __cplusplus
}
#endif

#endif
