/* Writes a program as CUDA C++. Only numbers, and names from our own tables, go into the source. */
#ifndef KERNELS_CUDA_GENERATE_H
#define KERNELS_CUDA_GENERATE_H

#include "kernels/formula/formula.h"

/* The caller frees it. NULL if memory ran out. */
char *generate_source(const program *steps);
/* The elements that a thread loads at once. */
unsigned generate_width(const program *steps);

#endif
