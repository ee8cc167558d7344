/* What a file's first bytes say it is, whatever its name. */
#ifndef CLIENT_LIB_ARRAYS_SNIFF_H
#define CLIENT_LIB_ARRAYS_SNIFF_H

#include "client/lib/arrays/source.h"

typedef struct sniffed {
    bool npy, text;
    const char *foreign, *remedy; /* for a format that is not read: what it is, and what to do */
} sniffed;

gpud_code sniff(const source *file, sniffed *out, gpud_error *error);

#endif
