/* A sum of doubles that keeps what each addition rounds away, so that its error does not grow with
 * the number of terms. --verify takes the CPU's sums for the truth. */
#ifndef KERNELS_CPU_RUNNING_SUM_H
#define KERNELS_CPU_RUNNING_SUM_H

#include <math.h>

typedef struct running_sum {
    double rounded, lost;
} running_sum;

static inline void running_sum_add(running_sum *self, double value) {
    double sum = self->rounded + value;
    double taken = sum - self->rounded;
    self->lost += (self->rounded - (sum - taken)) + (value - taken);
    self->rounded = sum;
}

/* An infinity makes `lost` NaN, and adding a `lost` of 0 would turn -0 into 0. */
static inline double running_sum_total(running_sum self) {
    return isfinite(self.lost) && self.lost != 0 ? self.rounded + self.lost : self.rounded;
}

#endif
