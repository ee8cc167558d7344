/* Brings elements that are in Fortran order, or big-endian, into the usual layout. */
#ifndef CLIENT_LIB_ARRAYS_REORDER_H
#define CLIENT_LIB_ARRAYS_REORDER_H

#include "client/lib/arrays/storage.h"

/* Fills `to`, which has the same type and is not empty. */
gpud_code array_reorder(const gpud_array *from, bool fortran_order, bool big_endian, gpud_array *to,
                        gpud_error *error);

#endif
