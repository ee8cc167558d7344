/* An extension that promises another format is refused, rather than taken for raw bytes. */
#include "client/lib/arrays/format.h"

#include <string.h>
#include <strings.h>

gpud_code format_choose(const char *name, const char *path, array_format *format,
                        gpud_error *error) {
    static const char *const names[] = {
        [FORMAT_RAW] = "raw", [FORMAT_TEXT] = "text", [FORMAT_JSON] = "json"};
    static const char *const not_raw[] = {".npy", ".csv", ".tsv", ".txt"};
    if (name != NULL) {
        for (size_t i = 0; i < COUNT_OF(names); i++) {
            if (strcasecmp(name, names[i]) == 0) {
                *format = (array_format)i;
                return GPUD_OK;
            }
        }
        return fail(error, GPUD_INVALID, "'%s' is not a format; use raw, text or json", name);
    }
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension != NULL && i < COUNT_OF(not_raw); i++) {
        if (strcasecmp(extension, not_raw[i]) == 0) {
            return fail(error, GPUD_INVALID,
                        "%s: %s files are not supported; use a raw file, as NumPy's tofile writes",
                        path, not_raw[i]);
        }
    }
    *format = FORMAT_RAW;
    return GPUD_OK;
}
