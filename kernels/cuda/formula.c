/* Chooses how a formula's box is spread over the GPU, and launches its generated kernels. */
#include "kernels/cuda/generate.h"
#include "kernels/cuda/modules.h"
#include "kernels/formula/build.h"
#include "kernels/implementations.h"

/* Fewer than this for each thread, and merging costs more than sharing the work saves. */
#define ELEMENTS_PER_THREAD 16

_Static_assert(COUNT_OF((formula_launch){0}.constants) == MAX_CONSTANTS &&
                   COUNT_OF((formula_launch){0}.inputs) == MAX_INPUTS &&
                   COUNT_OF((formula_launch){0}.shape) == MAX_AXES,
               "the kernels' parameter cannot include these limits, so it repeats them");

static unsigned group_for(uint64_t threads_wanted) {
    unsigned group = 1;
    while (group < BLOCK_THREADS && group < threads_wanted) {
        group *= 2;
    }
    return group;
}

/* With too few results to fill the GPU, each is reduced in parts, which a second kernel merges. */
static gpud_code reduce(const module *code, const op_chunk *chunk, formula_launch *launch,
                        gpud_error *error) {
    kernel_name kernel = launch->inner == 1 ? KERNEL_REDUCE_ROWS : KERNEL_REDUCE_COLUMNS;
    uint64_t results = launch->outer * launch->inner;
    uint64_t threads_each = divide_up(launch->reduced, ELEMENTS_PER_THREAD);
    launch->group = kernel == KERNEL_REDUCE_ROWS ? group_for(threads_each) : 1;
    uint64_t splits =
        module_resident_blocks(code, kernel) * BLOCK_THREADS / launch->group / results;
    splits = min_u64(splits, threads_each / launch->group);
    splits = min_u64(splits, chunk->scratch_bytes / sizeof(accumulator) / results);
    launch->splits = (unsigned)max_u64(splits, 1);
    uint64_t threads = results * launch->splits * launch->group;
    TRY(module_launch(code, kernel, divide_up(threads, BLOCK_THREADS), chunk->stream, launch,
                      error));
    if (launch->splits == 1) {
        return GPUD_OK;
    }
    launch->group = group_for(launch->splits / 2);
    return module_launch(code, KERNEL_MERGE_SPLITS,
                         divide_up(results * launch->group, BLOCK_THREADS), chunk->stream, launch,
                         error);
}

static gpud_code launch_kernels(const module *code, const formula *source, const op_chunk *chunk,
                                gpud_error *error) {
    box_extent extent = formula_extent(source, chunk->box.shape);
    uint64_t count = extent.outer * extent.reduced * extent.inner;
    formula_launch launch = {.output = chunk->output,
                             .partials = chunk->scratch,
                             .first = chunk->box.first,
                             .first_reduced = chunk->box.first_reduced,
                             .outer = extent.outer,
                             .reduced = extent.reduced,
                             .inner = extent.inner,
                             .bins = source->bins,
                             .partial = chunk->box.partial};
    memcpy(launch.constants, source->constants, source->constant_count * sizeof(scalar_value));
    memcpy((void *)launch.inputs, (const void *)chunk->inputs, sizeof launch.inputs);
    memcpy(launch.shape, chunk->box.shape, sizeof launch.shape);
    if (source->program.reduction == REDUCE_NONE) {
        uint64_t blocks =
            divide_up(count, (uint64_t)BLOCK_THREADS * generate_width(&source->program));
        return module_launch(code, KERNEL_MAP, blocks, chunk->stream, &launch, error);
    }
    if (source->program.reduction != REDUCE_HISTOGRAM) {
        return reduce(code, chunk, &launch, error);
    }
    TRY(cuda_check(cudaMemsetAsync(chunk->output, 0, source->bins.count * sizeof(uint64_t),
                                   chunk->stream->handle),
                   "clear the counts", error));
    uint64_t blocks = min_u64(module_resident_blocks(code, KERNEL_HISTOGRAM),
                              divide_up(count, (uint64_t)BLOCK_THREADS * ELEMENTS_PER_THREAD));
    return module_launch(code, KERNEL_HISTOGRAM, max_u64(blocks, count >> 31), chunk->stream,
                         &launch, error);
}

static gpud_code run(const formula *source, const op_chunk *chunk, gpud_error *error) {
    module *code = NULL;
    TRY(module_acquire(&source->program, &code, error));
    gpud_code result = chunk->rehearsal ? GPUD_OK : launch_kernels(code, source, chunk, error);
    module_release(code);
    return result;
}

gpud_code cuda_formula(const op_plan *plan, const op_chunk *chunk, gpud_error *error) {
    return run(&plan->formula, chunk, error);
}

gpud_code cuda_cast(const op_chunk *chunk, gpud_dtype from, const void *source, gpud_dtype to,
                    void *target, uint64_t count, gpud_error *error) {
    formula cast;
    formula_make_cast(&cast, from, to, count);
    op_chunk part = {{source},
                     target,
                     .box = formula_whole_box(&cast),
                     .stream = chunk->stream,
                     .rehearsal = chunk->rehearsal};
    return run(&cast, &part, error);
}
