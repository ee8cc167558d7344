/* Running sums, by CUB. Older versions count in int, so a long array goes in pieces. */
#include <cub/device/device_scan.cuh>

#include "kernels/cuda/grid.cuh"
#include "kernels/cuda/launchers.h"

namespace {

constexpr uint64_t piece = 1U << 30;

template <typename T> struct alignas(2 * sizeof(T)) pair {
    T re, im;
};

template <typename T> __host__ __device__ pair<T> operator+(pair<T> a, pair<T> b) {
    return {a.re + b.re, a.im + b.im};
}

template <typename T>
cudaError_t scan(const void *input, void *output, uint64_t count, scratch_space scratch,
                 cudaStream_t stream) {
    const T *from = static_cast<const T *>(input);
    T *to = static_cast<T *>(output);
    if (count > piece && from != to) { /* a later piece's first element takes the sum so far */
        CUDA_TRY(cudaMemcpyAsync(to, from, count * sizeof(T), cudaMemcpyDeviceToDevice, stream));
        from = to;
    }
    for (uint64_t first = 0; first < count; first += piece) {
        const int length = static_cast<int>(count - first < piece ? count - first : piece);
        if (first > 0) {
            CUDA_TRY(for_each(1, stream,
                              [=] __device__(uint64_t) { to[first] = to[first - 1] + to[first]; }));
        }
        size_t needed = 0;
        CUDA_TRY(cub::DeviceScan::InclusiveSum(nullptr, needed, from + first, to + first, length,
                                               stream));
        if (needed > scratch.left) {
            return cudaErrorMemoryAllocation;
        }
        CUDA_TRY(cub::DeviceScan::InclusiveSum(scratch.next, needed, from + first, to + first,
                                               length, stream));
    }
    return cudaSuccess;
}

} // namespace

cudaError_t launch_scan(gpud_dtype dtype, const void *input, void *output, uint64_t count,
                        scratch_space scratch, cudaStream_t stream) {
    switch (dtype) {
    case GPUD_FLOAT32:
        return scan<float>(input, output, count, scratch, stream);
    case GPUD_FLOAT64:
        return scan<double>(input, output, count, scratch, stream);
    case GPUD_COMPLEX64:
        return scan<pair<float>>(input, output, count, scratch, stream);
    case GPUD_COMPLEX128:
        return scan<pair<double>>(input, output, count, scratch, stream);
    default:
        return scan<uint64_t>(input, output, count, scratch, stream);
    }
}
