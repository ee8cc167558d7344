/* For kernels in which each thread takes items a whole grid apart. */
#ifndef KERNELS_CUDA_GRID_CUH
#define KERNELS_CUDA_GRID_CUH

#include <cstdint>

constexpr unsigned block_threads = 256;

inline unsigned grid_for(uint64_t items, unsigned per_block = block_threads) {
    constexpr uint64_t most = 1U << 30;
    const uint64_t blocks = (items + per_block - 1) / per_block;
    return static_cast<unsigned>(blocks < most ? blocks : most);
}

template <typename Work> __global__ void for_each_kernel(uint64_t count, Work work) {
    const uint64_t stride = static_cast<uint64_t>(gridDim.x) * block_threads;
    uint64_t i = (static_cast<uint64_t>(blockIdx.x) * block_threads) + threadIdx.x;
    for (; i < count; i += stride) {
        work(i);
    }
}

/* Calls work(i) for each i below `count`. */
template <typename Work> cudaError_t for_each(uint64_t count, cudaStream_t stream, Work work) {
    for_each_kernel<<<grid_for(count, 4 * block_threads), block_threads, 0, stream>>>(count, work);
    return cudaGetLastError();
}

#define CUDA_TRY(call)                                                                             \
    do {                                                                                           \
        const cudaError_t tried = (call);                                                          \
        if (tried != cudaSuccess) {                                                                \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

#endif
