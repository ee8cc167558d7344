/* Transposing on the CPU, in bands of rows, so that both sides stay in the cache. */
#include "kernels/implementations.h"
#include "kernels/layouts.h"

#define BAND 32

gpud_code cpu_transpose(const op_plan *plan, const op_chunk *chunk, gpud_error *error) {
    (void)error;
    const transposition layout = transposition_of(&plan->inputs[0]);
    const size_t size = layout.element_bytes;
    for (uint64_t plane = 0; plane < layout.planes; plane++) {
        const char *from = (const char *)chunk->inputs[0] + (plane * layout.columns * size);
        char *to = (char *)chunk->output + (transposed_plane(&layout, plane) * layout.rows * size);
        for (uint64_t band = 0; band < layout.rows; band += BAND) {
            for (uint64_t column = 0; column < layout.columns; column++) {
                for (uint64_t row = band; row < min_u64(band + BAND, layout.rows); row++) {
                    memcpy(to + (((column * layout.planes * layout.rows) + row) * size),
                           from + (((row * layout.planes * layout.columns) + column) * size), size);
                }
            }
        }
    }
    return GPUD_OK;
}
