/* The fixed part of every generated kernel. NVRTC compiles it twice over: first for the helpers
 * that the generated code uses, and then, after that code, for the kernels. The generated code
 * defines:
 *
 *     KIND, CLASS, RESULT_CLASS, result_type, value_type, WIDTH
 *     loaded<N>, load<N>(launch, i)      N neighbouring elements of every input, from element i
 *     evaluate(launch, loaded, k, i)     the value of the k-th of those, as a scalar_value
 *     store(value)                       a scalar_value of RESULT_CLASS, as a result_type
 *
 * WIDTH elements of the widest array make 16 bytes. */
#ifndef KERNELS_CUDA_FORMULA_HELPERS
#define KERNELS_CUDA_FORMULA_HELPERS

#include "kernels/cuda/formula_launch.h"

template <typename T, int N> struct alignas(sizeof(T) * N) pack {
    T at[N];
};

/* Where element `i` of the box is, in an input that has only the axes in AXES. */
template <typename Index, unsigned AXES, int RANK>
SHARED value_U broadcast_offset(const formula_launch &launch, Index i) {
    Index offset = 0;
    Index stride = 1;
#pragma unroll
    for (int axis = RANK - 1; axis >= 0; axis--) {
        const Index length = static_cast<Index>(launch.shape[axis]);
        if (AXES >> axis & 1) {
            offset += (axis > 0 ? i % length : i) * stride;
            stride *= length;
        }
        i /= length;
    }
    return offset;
}

template <typename T, int N, unsigned AXES, int RANK>
SHARED pack<T, N> load_input(const formula_launch &launch, int input, value_U i) {
    const T *array = static_cast<const T *>(launch.inputs[input]);
    if (AXES == (1U << RANK) - 1) {
        return *reinterpret_cast<const pack<T, N> *>(array + i);
    }
    const bool small = launch.outer * launch.reduced * launch.inner >> 32 == 0;
    pack<T, N> values;
#pragma unroll
    for (int k = 0; k < N; k++) {
        values.at[k] = array[small ? broadcast_offset<unsigned, AXES, RANK>(launch, i + k)
                                   : broadcast_offset<value_U, AXES, RANK>(launch, i + k)];
    }
    return values;
}

#else

#define KERNEL extern "C" __global__ __launch_bounds__(BLOCK_THREADS) void

SHARED value_U thread_number() {
    return static_cast<value_U>(blockIdx.x) * BLOCK_THREADS + threadIdx.x;
}

SHARED value_U thread_count() {
    return static_cast<value_U>(gridDim.x) * BLOCK_THREADS;
}

/* Visits one thread's share of the elements from `begin` to before `end`, with several 16-byte
 * loads in flight. `thread` is its number among `threads`. */
template <typename Visit>
SHARED void visit_range(const formula_launch &launch, value_U begin, value_U end, value_U thread,
                        value_U threads, Visit visit) {
    constexpr int AHEAD = FEW_STEPS ? 4 : 1;
    const value_U aligned = min((begin + WIDTH - 1) / WIDTH * WIDTH, end);
    const value_U packed_end = aligned + (end - aligned) / WIDTH * WIDTH;
    const value_U stride = threads * WIDTH;
    value_U i = aligned + thread * WIDTH;
    for (; i + (AHEAD - 1) * stride < packed_end; i += AHEAD * stride) {
        loaded<WIDTH> inputs[AHEAD];
#pragma unroll
        for (int turn = 0; turn < AHEAD; turn++) {
            inputs[turn] = load<WIDTH>(launch, i + turn * stride);
        }
#pragma unroll
        for (int k = 0; k < AHEAD * WIDTH; k++) {
            const value_U place = i + k / WIDTH * stride + k % WIDTH;
            visit(evaluate(launch, inputs[k / WIDTH], k % WIDTH, place), place);
        }
    }
    for (; AHEAD > 1 && i < packed_end; i += stride) {
        const loaded<WIDTH> inputs = load<WIDTH>(launch, i);
#pragma unroll
        for (int k = 0; k < WIDTH; k++) {
            visit(evaluate(launch, inputs, k, i + k), i + k);
        }
    }
    const value_U head = aligned - begin;
    for (value_U loose = thread; loose < head + (end - packed_end); loose += threads) {
        const value_U place = loose < head ? begin + loose : packed_end + (loose - head);
        visit(evaluate(launch, load<1>(launch, place), 0, place), place);
    }
}

#if defined(MAP)

KERNEL map(const formula_launch launch) {
    result_type *output = static_cast<result_type *>(launch.output);
    const value_U count = launch.outer;
    for (value_U i = thread_number() * WIDTH; i < count; i += thread_count() * WIDTH) {
        if (i + WIDTH <= count) {
            const loaded<WIDTH> inputs = load<WIDTH>(launch, i);
            pack<result_type, WIDTH> results;
#pragma unroll
            for (int k = 0; k < WIDTH; k++) {
                results.at[k] = store(evaluate(launch, inputs, k, i + k));
            }
            *reinterpret_cast<pack<result_type, WIDTH> *>(output + i) = results;
        } else {
#pragma unroll 1
            for (value_U rest = i; rest < count; rest++) {
                output[rest] = store(evaluate(launch, load<1>(launch, rest), 0, rest));
            }
        }
    }
}

#elif defined(HISTOGRAM)

/* The output is zeroed first. A block sees fewer than 2^32 elements. */
KERNEL histogram(const formula_launch launch) {
    __shared__ value_type edges[SHARED_BINS + 1];
    __shared__ unsigned counts[SHARED_BINS];
    value_U *output = static_cast<value_U *>(launch.output);
    const unsigned bins = launch.bins.count;
    const bool shared = bins <= SHARED_BINS;
    for (unsigned bin = threadIdx.x; shared && bin <= bins; bin += BLOCK_THREADS) {
        edges[bin] = bin_edge(launch.bins, bin);
        counts[min(bin, bins - 1)] = 0;
    }
    __syncthreads();
    const value_type low = bin_edge(launch.bins, 0);
    const value_type high = bin_edge(launch.bins, bins);
    const value_type scale = bins / (static_cast<double>(high) - low);
    const auto computed_edge = [&](unsigned bin) { return bin_edge(launch.bins, bin); };
    const auto stored_edge = [&](unsigned bin) { return edges[bin]; };
    const value_U count = launch.outer * launch.reduced * launch.inner;
    visit_range(
        launch, 0, count, thread_number(), thread_count(), [&](scalar_value value, value_U) {
            const value_type x = CLASS == CLASS_F ? value.F : static_cast<value_type>(value.D);
            if (x >= low && x <= high) {
                unsigned bin = min(static_cast<unsigned>((x - low) * scale), bins - 1);
                if (shared) {
                    SETTLE_BIN(bin, x, bins, stored_edge);
                    atomicAdd(&counts[bin], 1U);
                } else {
                    SETTLE_BIN(bin, x, bins, computed_edge);
                    atomicAdd(&output[bin], 1ULL);
                }
            }
        });
    __syncthreads();
    for (unsigned bin = threadIdx.x; shared && bin < bins; bin += BLOCK_THREADS) {
        if (counts[bin] != 0) {
            atomicAdd(&output[bin], static_cast<value_U>(counts[bin]));
        }
    }
}

#else

SHARED accumulator merge(accumulator a, accumulator b) {
    return accumulator_merge(KIND, CLASS, a, b);
}

/* Every thread of the block calls it. The first of each group gets that group's total. */
SHARED accumulator merge_group(accumulator own, unsigned group) {
    __shared__ accumulator parts[BLOCK_THREADS];
    for (unsigned half = group / 2; half > 0; half /= 2) {
        parts[threadIdx.x] = own;
        __syncthreads();
        if (threadIdx.x % group < half) {
            own = merge(own, parts[threadIdx.x + half]);
        }
        __syncthreads();
    }
    return own;
}

SHARED void finish(const formula_launch &launch, value_U result, accumulator total) {
    if (launch.partial) {
        static_cast<accumulator *>(launch.output)[result] = total;
    } else {
        static_cast<result_type *>(launch.output)[result] =
            store(accumulator_result(KIND, RESULT_CLASS, total, launch.reduced));
    }
}

SHARED void finish_part(const formula_launch &launch, value_U result, unsigned split,
                        accumulator total) {
    if (launch.splits > 1) {
        launch.partials[result * launch.splits + split] = total;
    } else {
        finish(launch, result, total);
    }
}

/* Calls work(item, lane) for each item on a group of threads, and done(item, total) once. */
template <typename Work, typename Done>
SHARED void by_groups(value_U items, unsigned group, Work work, Done done) {
    const unsigned per_block = BLOCK_THREADS / group;
    for (value_U base = static_cast<value_U>(blockIdx.x) * per_block; base < items;
         base += static_cast<value_U>(gridDim.x) * per_block) {
        const value_U item = base + threadIdx.x / group;
        const unsigned lane = threadIdx.x % group;
        const accumulator total =
            merge_group(item < items ? work(item, lane) : accumulator_empty(KIND, CLASS), group);
        if (item < items && lane == 0) {
            done(item, total);
        }
    }
}

/* For when each result's elements are neighbours. */
KERNEL reduce_rows(const formula_launch launch) {
    const auto work = [&](value_U item, unsigned lane) {
        const value_U begin = item / launch.splits * launch.reduced;
        accumulator total = accumulator_empty(KIND, CLASS);
        visit_range(launch, begin, begin + launch.reduced,
                    item % launch.splits * launch.group + lane,
                    static_cast<value_U>(launch.splits) * launch.group,
                    [&](scalar_value value, value_U place) {
                        const value_S index = launch.first_reduced + place - begin;
                        total = merge(total, accumulator_of(KIND, CLASS, value, index));
                    });
        return total;
    };
    by_groups(launch.outer * launch.splits, launch.group, work,
              [&](value_U item, accumulator total) {
                  finish_part(launch, item / launch.splits, item % launch.splits, total);
              });
}

/* For when neighbouring results have neighbouring elements. A thread takes every splits-th row. */
KERNEL reduce_columns(const formula_launch launch) {
    const value_U items = launch.outer * launch.splits * launch.inner;
    for (value_U item = thread_number(); item < items; item += thread_count()) {
        const value_U column = item % launch.inner;
        const unsigned split = item / launch.inner % launch.splits;
        const value_U outer = item / launch.inner / launch.splits;
        accumulator total = accumulator_empty(KIND, CLASS);
#pragma unroll(FEW_STEPS ? 8 : 1)
        for (value_U row = split; row < launch.reduced; row += launch.splits) {
            const value_U place = (outer * launch.reduced + row) * launch.inner + column;
            const scalar_value value = evaluate(launch, load<1>(launch, place), 0, place);
            total = merge(total, accumulator_of(KIND, CLASS, value, launch.first_reduced + row));
        }
        finish_part(launch, outer * launch.inner + column, split, total);
    }
}

KERNEL merge_splits(const formula_launch launch) {
    const auto work = [&](value_U result, unsigned lane) {
        accumulator total = accumulator_empty(KIND, CLASS);
        for (unsigned split = lane; split < launch.splits; split += launch.group) {
            total = merge(total, launch.partials[result * launch.splits + split]);
        }
        return total;
    };
    by_groups(launch.outer * launch.inner, launch.group, work,
              [&](value_U result, accumulator total) { finish(launch, result, total); });
}

#endif
#endif
