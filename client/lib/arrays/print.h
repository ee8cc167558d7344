/* Writes a whole array, in order, to any kind of file. */
#ifndef CLIENT_LIB_ARRAYS_PRINT_H
#define CLIENT_LIB_ARRAYS_PRINT_H

#include "client/lib/arrays/format.h"
#include "client/lib/arrays/storage.h"

/* `name` is what messages call `fd`. Only text is ever abridged. */
gpud_code array_print(const gpud_array *array, array_format format, bool abridge, int fd,
                      const char *name, gpud_error *error);

#endif
