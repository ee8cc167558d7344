/* Products of integer matrices, in tiles. They are done unsigned, which wraps as NumPy does. */
#include <type_traits>

#include "kernels/cuda/grid.cuh"
#include "kernels/cuda/launchers.h"

namespace {

constexpr unsigned side = 16;

template <typename T, bool logical>
__global__ void matmul_kernel(product_batch batch, uint64_t down, uint64_t across) {
    using sum_type = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
    __shared__ sum_type left[side][side];
    __shared__ sum_type right[side][side];
    const unsigned x = threadIdx.x % side;
    const unsigned y = threadIdx.x / side;
    for (uint64_t index = blockIdx.x; index < batch.count * down * across; index += gridDim.x) {
        const uint64_t column = (index % across * side) + x;
        const uint64_t row = (index / across % down * side) + y;
        const uint64_t matrix = index / across / down;
        const T *a = static_cast<const T *>(batch.a) + (matrix * batch.step_a);
        const T *b = static_cast<const T *>(batch.b) + (matrix * batch.step_b);
        sum_type sum = 0;
        for (uint64_t k = 0; k < batch.depth; k += side) {
            left[y][x] =
                row < batch.rows && k + x < batch.depth ? a[(row * batch.depth) + k + x] : 0;
            right[y][x] = column < batch.columns && k + y < batch.depth
                              ? b[((k + y) * batch.columns) + column]
                              : 0;
            __syncthreads();
            for (unsigned i = 0; i < side; i++) {
                sum =
                    logical ? sum | (left[y][i] && right[i][x]) : sum + (left[y][i] * right[i][x]);
            }
            __syncthreads();
        }
        if (row < batch.rows && column < batch.columns) {
            static_cast<T *>(batch.c)[((matrix * batch.rows + row) * batch.columns) + column] =
                static_cast<T>(sum);
        }
    }
}

template <typename T, bool logical = false>
cudaError_t multiply(product_batch batch, cudaStream_t stream) {
    const uint64_t down = (batch.rows + side - 1) / side;
    const uint64_t across = (batch.columns + side - 1) / side;
    matmul_kernel<T, logical>
        <<<grid_for(batch.count * down * across, 1), side * side, 0, stream>>>(batch, down, across);
    return cudaGetLastError();
}

} // namespace

cudaError_t launch_whole_matmul(gpud_dtype dtype, product_batch batch, cudaStream_t stream) {
    switch (gpud_dtype_size(dtype)) {
    case 1:
        return dtype == GPUD_BOOL ? multiply<uint8_t, true>(batch, stream)
                                  : multiply<uint8_t>(batch, stream);
    case 2:
        return multiply<uint16_t>(batch, stream);
    case 4:
        return multiply<uint32_t>(batch, stream);
    default:
        return multiply<uint64_t>(batch, stream);
    }
}
