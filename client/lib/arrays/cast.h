/* Converts between element types, as NumPy's astype does. */
#ifndef CLIENT_LIB_ARRAYS_CAST_H
#define CLIENT_LIB_ARRAYS_CAST_H

#include "client/lib/arrays/storage.h"
#include "proto/element.h"

/* False for a real value that the integer type cannot hold, where NumPy's answer depends on the
 * processor. A signed type then gets its least value, and an unsigned one 0. */
bool cast_element(const element_value *value, gpud_dtype dtype, void *element);

/* Fills `to`, which has the same shape. Where NumPy would warn, `to` gets a note. */
gpud_code array_cast(const gpud_array *from, gpud_array *to, gpud_error *error);

#endif
