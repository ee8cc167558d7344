/* What cuFFT leaves undone: the mirrored half of a real input's spectrum, and the inverse's scale.
 */
#include "kernels/cuda/grid.cuh"
#include "kernels/cuda/launchers.h"

namespace {

template <typename Pair>
cudaError_t finish(Pair *values, uint64_t count, uint64_t length, bool mirror, bool inverse,
                   cudaStream_t stream) {
    using real = decltype(Pair::x);
    const real scale = inverse ? static_cast<real>(1.0 / static_cast<double>(length)) : 1;
    if (!mirror) {
        return for_each(count, stream, [=] __device__(uint64_t i) {
            values[i] = {values[i].x * scale, values[i].y * scale};
        });
    }
    const uint64_t half = (length / 2) + 1;
    const uint64_t rows = count / length;
    return for_each(rows * half, stream, [=] __device__(uint64_t i) {
        const uint64_t row = rows == 1 ? 0 : i / half;
        const uint64_t k = i - (row * half);
        Pair *line = values + (row * length);
        Pair value = line[k];
        if (inverse) {
            line[k] = value = {value.x * scale, -value.y * scale};
        }
        if (k > 0 && 2 * k < length) {
            line[length - k] = {value.x, -value.y};
        }
    });
}

} // namespace

cudaError_t launch_spectrum_finish(gpud_dtype dtype, void *values, uint64_t count, uint64_t length,
                                   bool mirror, bool inverse, cudaStream_t stream) {
    return dtype == GPUD_COMPLEX64
               ? finish(static_cast<float2 *>(values), count, length, mirror, inverse, stream)
               : finish(static_cast<double2 *>(values), count, length, mirror, inverse, stream);
}
