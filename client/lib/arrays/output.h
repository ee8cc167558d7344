/* The library's side of a gpud_output. */
#ifndef CLIENT_LIB_ARRAYS_OUTPUT_H
#define CLIENT_LIB_ARRAYS_OUTPUT_H

#include "client/lib/arrays/storage.h"

/* Claims room for a result. `*target` is the output's own, and takes its parts in any order. */
gpud_code output_begin(gpud_output *self, const gpud_array_type *type, gpud_array **target,
                       gpud_error *error);
/* Call once every part is in. */
gpud_code output_finish(gpud_output *self, gpud_error *error);

#endif
