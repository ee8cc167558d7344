/* Jobs as people and scripts see them. */
#ifndef CLIENT_CLI_JOB_DISPLAY_H
#define CLIENT_CLI_JOB_DISPLAY_H

#include <stdio.h>

#include "client/cli/json.h"
#include "client/cli/table.h"

typedef struct short_text {
    char text[200];
} short_text;

short_text format_time(int64_t microseconds, bool brief);
short_text format_device_list(const uint32_t *devices, size_t count);

void job_print_details(const gpud_job *job);
/* The minimum, median and mean of --repeat, if it had any. */
void job_print_repeats(const gpud_job *job, FILE *to);

typedef enum listing_style {
    LISTING_JSON,
    LISTING_QUEUE,
    LISTING_HISTORY,
} listing_style;

typedef struct listing {
    listing_style style;
    table table;
    json_list list;
    size_t count;
} listing;

listing listing_make(listing_style style);
/* Its context is a listing. */
gpud_job_function listing_add;
/* Prints nothing if the listing `failed` before its first job. */
void listing_finish(listing *self, bool failed);

#endif
