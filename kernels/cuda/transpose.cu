/* Transposing through square tiles in shared memory, so that reads and writes are both coalesced.
 * A tile's rows are padded, so that reading it by columns meets no bank twice. */
#include "kernels/cuda/grid.cuh"
#include "kernels/cuda/launchers.h"

namespace {

template <typename T> constexpr unsigned side = sizeof(T) <= 4 ? 64 : 32;

template <typename T>
__global__ __launch_bounds__(block_threads) void transpose_kernel(
    const __grid_constant__ transposition layout, const T *__restrict__ input,
    T *__restrict__ output, unsigned tiles_down, unsigned tiles_across, uint64_t tiles) {
    constexpr unsigned lines = block_threads / side<T>;
    __shared__ T tile[side<T>][side<T> + 1];
    const unsigned x = threadIdx.x % side<T>;
    const unsigned y = threadIdx.x / side<T>;
    for (uint64_t index = blockIdx.x; index < tiles; index += gridDim.x) {
        const uint64_t top = index % tiles_down * side<T>;
        const uint64_t left = index / tiles_down % tiles_across * side<T>;
        const uint64_t plane = index / tiles_down / tiles_across;
        const T *from = input + (((top + y) * layout.planes + plane) * layout.columns) + left + x;
        T *to = output +
                (((left + y) * layout.planes + transposed_plane(&layout, plane)) * layout.rows) +
                top + x;
        T held[side<T> / lines];
#pragma unroll
        for (unsigned line = 0; line < side<T>; line += lines) {
            const bool inside = top + y + line < layout.rows && left + x < layout.columns;
            held[line / lines] = inside ? from[line * layout.planes * layout.columns] : T{};
        }
#pragma unroll
        for (unsigned line = 0; line < side<T>; line += lines) {
            tile[y + line][x] = held[line / lines];
        }
        __syncthreads();
#pragma unroll
        for (unsigned line = 0; line < side<T>; line += lines) {
            if (left + y + line < layout.columns && top + x < layout.rows) {
                to[line * layout.planes * layout.rows] = tile[x][y + line];
            }
        }
        __syncthreads();
    }
}

template <typename T>
cudaError_t transpose(const transposition &layout, const void *input, void *output,
                      cudaStream_t stream) {
    const T *from = static_cast<const T *>(input);
    T *to = static_cast<T *>(output);
    if (layout.rows < 8 || layout.columns < 8) { /* tiles would be mostly empty */
        return for_each(layout.rows * layout.planes * layout.columns, stream,
                        [=] __device__(uint64_t i) {
                            const uint64_t line = i / layout.columns;
                            const uint64_t plane = transposed_plane(&layout, line % layout.planes);
                            to[((i % layout.columns * layout.planes + plane) * layout.rows) +
                               (line / layout.planes)] = from[i];
                        });
    }
    const auto down = static_cast<unsigned>((layout.rows + side<T> - 1) / side<T>);
    const auto across = static_cast<unsigned>((layout.columns + side<T> - 1) / side<T>);
    const uint64_t tiles = layout.planes * down * across;
    transpose_kernel<<<grid_for(tiles, 1), block_threads, 0, stream>>>(layout, from, to, down,
                                                                       across, tiles);
    return cudaGetLastError();
}

} // namespace

cudaError_t launch_transpose(const transposition *layout, const void *input, void *output,
                             cudaStream_t stream) {
    switch (layout->element_bytes) {
    case 1:
        return transpose<uint8_t>(*layout, input, output, stream);
    case 2:
        return transpose<uint16_t>(*layout, input, output, stream);
    case 4:
        return transpose<uint32_t>(*layout, input, output, stream);
    case 8:
        return transpose<uint64_t>(*layout, input, output, stream);
    default:
        return transpose<uint4>(*layout, input, output, stream);
    }
}
