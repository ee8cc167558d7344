/* Addition on the GPU: each thread loads and stores 16 bytes. Integers are added as unsigned, so
 * that they wrap round as in NumPy. */
#include "kernels/cuda/check.h"
#include "kernels/implementations.h"

namespace {

constexpr unsigned block_threads = 256;

template <typename T> struct alignas(16) pack {
    static constexpr unsigned count = 16 / sizeof(T);
    T values[count];
};

template <typename T>
__global__ void add_kernel(const T *__restrict__ a, const T *__restrict__ b, T *__restrict__ sum,
                           uint64_t count) {
    const uint64_t thread = (static_cast<uint64_t>(blockIdx.x) * block_threads) + threadIdx.x;
    const uint64_t first = thread * pack<T>::count;
    if (first + pack<T>::count <= count) {
        pack<T> left = reinterpret_cast<const pack<T> *>(a)[thread];
        const pack<T> right = reinterpret_cast<const pack<T> *>(b)[thread];
#pragma unroll
        for (unsigned i = 0; i < pack<T>::count; i++) {
            left.values[i] += right.values[i];
        }
        reinterpret_cast<pack<T> *>(sum)[thread] = left;
    } else {
        for (uint64_t i = first; i < count; i++) {
            sum[i] = a[i] + b[i];
        }
    }
}

template <typename T> cudaError_t launch(const op_chunk *chunk) {
    const uint64_t per_block = static_cast<uint64_t>(block_threads) * pack<T>::count;
    const auto blocks = static_cast<unsigned>((chunk->count + per_block - 1) / per_block);
    add_kernel<<<blocks, block_threads, 0, static_cast<cudaStream_t>(chunk->stream)>>>(
        static_cast<const T *>(chunk->inputs[0]), static_cast<const T *>(chunk->inputs[1]),
        static_cast<T *>(chunk->outputs[0]), chunk->count);
    return cudaGetLastError();
}

cudaError_t launch_as(gpud_dtype dtype, const op_chunk *chunk) {
    switch (dtype) {
    case GPUD_FLOAT32:
        return launch<float>(chunk);
    case GPUD_FLOAT64:
        return launch<double>(chunk);
    case GPUD_INT32:
        return launch<uint32_t>(chunk);
    case GPUD_INT64:
        return launch<uint64_t>(chunk);
    default:
        return cudaErrorInvalidValue;
    }
}

} // namespace

extern "C" gpud_code cuda_add(const op_plan *plan, const op_chunk *chunk, gpud_error *error) {
    return cuda_check(launch_as(plan->outputs[0].dtype, chunk), "launch the addition", error);
}
