/* The header of a .npy file: the magic, a version, a length, and that many bytes of a Python
 * dictionary with the keys 'descr', 'fortran_order' and 'shape'. The elements follow it. */
#ifndef CLIENT_LIB_ARRAYS_NPY_HEADER_H
#define CLIENT_LIB_ARRAYS_NPY_HEADER_H

#include "client/lib/arrays/source.h"

#define NPY_MAGIC "\x93NUMPY"
#define NPY_HEADER_ROOM 2048 /* enough to write GPUD_MAX_RANK lengths of 20 digits */

typedef struct npy_header {
    gpud_array_type type;
    bool big_endian, fortran_order;
    uint64_t bytes; /* before the elements; never more than the file has */
} npy_header;

/* For a file that starts with the magic. */
gpud_code npy_header_read(const source *file, npy_header *out, gpud_error *error);
/* `out` has NPY_HEADER_ROOM bytes. Returns how many were used. */
size_t npy_header_write(const gpud_array_type *type, char *out);

#endif
