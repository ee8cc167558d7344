/* The lists of names and values that public functions take. */
#ifndef CLIENT_LIB_OPTIONS_H
#define CLIENT_LIB_OPTIONS_H

#include <stdbool.h>

#include "proto/error.h"

/* Fails on a name that is not in `known`, which ends with NULL. */
gpud_code options_check(const char *const *options, const char *const *known, gpud_error *error);
/* The last value given, or NULL. */
const char *options_get(const char *const *options, const char *name);
/* Reads yes or no. NULL is no. */
gpud_code options_parse_flag(const char *name, const char *value, bool *flag, gpud_error *error);
/* Reads the name of an element type. NULL leaves `*dtype` as it is. */
gpud_code options_parse_dtype(const char *value, gpud_dtype *dtype, gpud_error *error);

#endif
