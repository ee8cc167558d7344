/* Reads a .npy file. */
#ifndef CLIENT_LIB_ARRAYS_NPY_H
#define CLIENT_LIB_ARRAYS_NPY_H

#include "client/lib/arrays/source.h"

/* For a file that starts with the magic. `*out` is the caller's to free, even on failure. */
gpud_code npy_read(const source *file, gpud_array **out, gpud_error *error);

#endif
