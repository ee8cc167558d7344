/* Parses and prints quantities from tables of units, without help from the locale. */
#include "proto/units.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "proto/bounds.h"

typedef struct unit {
    const char *name;
    uint64_t scale;
} unit;

#define LARGEST_QUANTITY ((uint64_t)1 << 62)

bool scan_count(const char **text, uint64_t *value) {
    const char *at = *text;
    uint64_t sum = 0;
    for (; *at >= '0' && *at <= '9'; at++) {
        if (__builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_add_overflow(sum, (uint64_t)(*at - '0'), &sum)) {
            return false;
        }
    }
    if (at == *text) {
        return false;
    }
    *text = at;
    *value = sum;
    return true;
}

gpud_code parse_count(const char *text, uint64_t least, uint64_t most, uint64_t *value,
                      gpud_error *error) {
    const char *at = text;
    if (!scan_count(&at, value) || *at != '\0' || *value < least || *value > most) {
        return fail(error, GPUD_INVALID, "'%s' is not a whole number from %" PRIu64 " to %" PRIu64,
                    text, least, most);
    }
    return GPUD_OK;
}

static bool parse_quantity(const char *text, const unit *units, size_t count, uint64_t *value) {
    uint64_t whole = 0;
    if (!scan_count(&text, &whole)) {
        return false;
    }
    double fraction = 0;
    if (*text == '.') {
        double place = 1;
        for (text++; *text >= '0' && *text <= '9'; text++) {
            place *= 10;
            fraction += (*text - '0') / place;
        }
    }
    text += strspn(text, " ");
    if (*text == '\0' && whole == 0 && fraction == 0) {
        *value = 0;
        return true;
    }
    for (size_t i = 0; i < count; i++) {
        if (strcasecmp(text, units[i].name) == 0 && whole < LARGEST_QUANTITY / units[i].scale) {
            /* The nudge keeps 0.3s from becoming 299 ms. */
            *value =
                (whole * units[i].scale) + (uint64_t)((fraction * (double)units[i].scale) + 1e-6);
            return true;
        }
    }
    return false;
}

gpud_code parse_bytes(const char *text, uint64_t *bytes, gpud_error *error) {
    static const unit units[] = {
        {"B", 1},         {"K", KIB},        {"KB", KIB},        {"KiB", KIB}, {"M", MIB},
        {"MB", MIB},      {"MiB", MIB},      {"G", GIB},         {"GB", GIB},  {"GiB", GIB},
        {"T", GIB * KIB}, {"TB", GIB * KIB}, {"TiB", GIB * KIB},
    };
    if (!parse_quantity(text, units, COUNT_OF(units), bytes)) {
        return fail(error, GPUD_INVALID, "'%s' is not a size; write it like 512M or 20G", text);
    }
    return GPUD_OK;
}

gpud_code parse_duration(const char *text, uint64_t *milliseconds, gpud_error *error) {
    static const unit units[] = {
        {"ms", 1}, {"s", 1000}, {"m", 60000}, {"h", 3600000}, {"d", 86400000},
    };
    const uint64_t century = UINT64_C(36500) * 86400000;
    if (!parse_quantity(text, units, COUNT_OF(units), milliseconds) || *milliseconds > century) {
        return fail(error, GPUD_INVALID, "'%s' is not a duration; write it like 90s, 30m or 7d",
                    text);
    }
    return GPUD_OK;
}

/* In the largest unit that the value reaches, to one decimal unless that is 0. */
static unit_text format_quantity(uint64_t value, const unit *units, size_t count) {
    size_t i = count - 1;
    while (i > 0 && value < units[i].scale) {
        i--;
    }
    uint64_t scale = units[i].scale;
    uint64_t tenths = (value / scale * 10) + (((value % scale * 10) + (scale / 2)) / scale);
    unit_text out;
    if (tenths % 10 == 0) {
        snprintf(out.text, sizeof out.text, "%" PRIu64 " %s", tenths / 10, units[i].name);
    } else {
        snprintf(out.text, sizeof out.text, "%u.%u %s", (unsigned)(tenths / 10),
                 (unsigned)(tenths % 10), units[i].name);
    }
    return out;
}

unit_text format_bytes(uint64_t bytes) {
    static const unit units[] = {
        {"B", 1}, {"KiB", KIB}, {"MiB", MIB}, {"GiB", GIB}, {"TiB", GIB * KIB}, {"PiB", GIB * MIB},
    };
    return format_quantity(bytes, units, COUNT_OF(units));
}

unit_text format_duration(uint64_t nanoseconds) {
    static const unit units[] = {
        {"ns", 1},
        {"us", 1000},
        {"ms", NS_PER_MS},
        {"s", 1000 * NS_PER_MS},
        {"min", 60000 * NS_PER_MS},
        {"h", 3600000 * NS_PER_MS},
        {"d", 86400000 * NS_PER_MS},
    };
    return format_quantity(nanoseconds, units, COUNT_OF(units));
}
