/* Sorting, by CUB's radix sort on unsigned keys, which serves every element type with three
 * instantiations. One row of reals needs only its keys. Anything else sorts indices, stably, by the
 * least significant key first: imaginary part, real part, NaN class, row. */
#include <cub/device/device_radix_sort.cuh>

#include "kernels/cuda/grid.cuh"
#include "kernels/cuda/launchers.h"

namespace {

__device__ void store_bits(key_format format, void *array, uint64_t index, uint64_t bits) {
    switch (format.bytes) {
    case 1:
        static_cast<uint8_t *>(array)[index] = static_cast<uint8_t>(bits);
        break;
    case 2:
        static_cast<uint16_t *>(array)[index] = static_cast<uint16_t>(bits);
        break;
    case 4:
        static_cast<uint32_t *>(array)[index] = static_cast<uint32_t>(bits);
        break;
    default:
        static_cast<uint64_t *>(array)[index] = bits;
    }
}

template <typename T> cub::DoubleBuffer<T> take_buffers(scratch_space *scratch, uint64_t count) {
    T *first = static_cast<T *>(scratch_take(scratch, count * sizeof(T)));
    return {first, static_cast<T *>(scratch_take(scratch, count * sizeof(T)))};
}

/* Calls sort(memory, bytes) to learn its needs, and again to do it. */
template <typename Sort> cudaError_t with_scratch(scratch_space scratch, Sort sort) {
    size_t needed = 0;
    CUDA_TRY(sort(nullptr, needed));
    return needed <= scratch.left ? sort(scratch.next, needed) : cudaErrorMemoryAllocation;
}

template <typename Key>
cudaError_t sort_keys(sort_order order, scratch_space scratch, cudaStream_t stream) {
    const key_format format = order.format;
    cub::DoubleBuffer<Key> keys = take_buffers<Key>(&scratch, order.count);
    if (keys.Alternate() == nullptr) {
        return cudaErrorMemoryAllocation;
    }
    Key *unsorted = keys.Current();
    CUDA_TRY(for_each(order.count, stream, [=] __device__(uint64_t i) {
        unsorted[i] = static_cast<Key>(key_of(format, key_load(format, order.input, i), false));
    }));
    CUDA_TRY(with_scratch(scratch, [&](void *memory, size_t &bytes) {
        return cub::DeviceRadixSort::SortKeys(memory, bytes, keys, order.count, 0,
                                              static_cast<int>(8 * format.bytes), stream);
    }));
    const Key *sorted = keys.Current();
    return for_each(order.count, stream, [=] __device__(uint64_t i) {
        store_bits(format, order.output, i, key_to_bits(format, sorted[i]));
    });
}

enum class pass : uint8_t {
    imaginary,
    real,
    row_and_nan_class,
};

__device__ uint64_t key_in_pass(const sort_order &order, pass which, uint64_t element) {
    const auto part = [&](uint64_t index) {
        return key_of(order.format, key_load(order.format, order.input, index), true);
    };
    if (!order.complex_pairs) {
        return which == pass::real ? part(element) : element / order.row_length;
    }
    const uint64_t real = part(2 * element);
    const uint64_t imaginary = part((2 * element) + 1);
    if (which == pass::row_and_nan_class) {
        return (element / order.row_length * 4) + key_nan_class(order.format, real, imaginary);
    }
    return which == pass::real ? real : imaginary;
}

int bits_in_pass(const sort_order &order, pass which) {
    if (which != pass::row_and_nan_class) {
        return which == pass::real || order.complex_pairs ? static_cast<int>(8 * order.format.bytes)
                                                          : 0;
    }
    const uint64_t greatest = (order.count / order.row_length * (order.complex_pairs ? 4 : 1)) - 1;
    return greatest == 0 ? 0 : 64 - __builtin_clzll(greatest);
}

cudaError_t sort_indices(sort_order order, scratch_space scratch, cudaStream_t stream) {
    cub::DoubleBuffer<uint64_t> keys = take_buffers<uint64_t>(&scratch, order.count);
    cub::DoubleBuffer<uint64_t> indices = take_buffers<uint64_t>(&scratch, order.count);
    if (indices.Alternate() == nullptr) {
        return cudaErrorMemoryAllocation;
    }
    uint64_t *places = indices.Current();
    CUDA_TRY(for_each(order.count, stream, [=] __device__(uint64_t i) { places[i] = i; }));
    for (const pass which : {pass::imaginary, pass::real, pass::row_and_nan_class}) {
        const int bits = bits_in_pass(order, which);
        if (bits == 0) {
            continue;
        }
        uint64_t *unsorted = keys.Current();
        CUDA_TRY(for_each(order.count, stream, [=] __device__(uint64_t i) {
            unsorted[i] = key_in_pass(order, which, places[i]);
        }));
        CUDA_TRY(with_scratch(scratch, [&](void *memory, size_t &bytes) {
            return cub::DeviceRadixSort::SortPairs(memory, bytes, keys, indices, order.count, 0,
                                                   bits, stream);
        }));
        places = indices.Current();
    }
    return for_each(order.count, stream, [=] __device__(uint64_t i) {
        const uint64_t parts = order.complex_pairs ? 2 : 1;
        if (order.indices) {
            static_cast<uint64_t *>(order.output)[i] = places[i] - (i - (i % order.row_length));
        }
        for (uint64_t part = 0; !order.indices && part < parts; part++) {
            store_bits(order.format, order.output, (parts * i) + part,
                       key_load(order.format, order.input, (parts * places[i]) + part));
        }
    });
}

} // namespace

cudaError_t launch_sort(sort_order order, scratch_space scratch, cudaStream_t stream) {
    if (order.indices || order.complex_pairs || order.count != order.row_length) {
        return sort_indices(order, scratch, stream);
    }
    return order.format.bytes <= 4 ? sort_keys<uint32_t>(order, scratch, stream)
                                   : sort_keys<uint64_t>(order, scratch, stream);
}
