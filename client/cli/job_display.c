/* People get local time and rounded units; --json has the exact figures. */
#include "client/cli/job_display.h"

#include <inttypes.h>

#include "proto/array.h"
#include "proto/text.h"
#include "proto/units.h"

short_text format_time(int64_t microseconds, bool brief) {
    short_text out = {"-"};
    time_t seconds = (time_t)(microseconds / 1000000);
    struct tm parts;
    if (microseconds != 0 && localtime_r(&seconds, &parts) != NULL) {
        strftime(out.text, sizeof out.text, brief ? "%b %d %H:%M" : "%Y-%m-%d %H:%M:%S", &parts);
    }
    return out;
}

short_text format_device_list(const uint32_t *devices, size_t count) {
    short_text out = {""};
    for (size_t i = 0; i < count; i++) {
        text_append(out.text, sizeof out.text, "%s%u", i > 0 ? "," : "", devices[i]);
    }
    return count > 0 ? out : (short_text){"-"};
}

static short_text format_devices(const gpud_job *job) {
    return format_device_list(job->devices, job->device_count);
}

void job_print_repeats(const gpud_job *job, FILE *to) {
    const struct {
        const char *name;
        const gpud_timings *times;
    } rows[] = {{"min", &job->min}, {"median", &job->median}, {"mean", &job->mean}};
    if (job->timed_runs == 0) {
        return;
    }
    char title[24];
    snprintf(title, sizeof title, "%u run%s", job->timed_runs, job->timed_runs > 1 ? "s" : "");
    fprintf(to, "%-12s %9s %10s %10s %10s\n", title, "copy in", "kernel", "copy out", "total");
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const gpud_timings *times = rows[i].times;
        fprintf(to, "  %-9s %10s %10s %10s %10s\n", rows[i].name,
                format_duration(times->copy_in).text, format_duration(times->kernel).text,
                format_duration(times->copy_out).text, format_duration(times->total).text);
    }
}

static void print_arrays(const gpud_job *job) {
    for (size_t i = 0; i < job->input_count; i++) {
        print_field("Input", "%s  %s", array_describe(&job->inputs[i]).text, job->input_labels[i]);
    }
    bool gone = job->state == GPUD_COMPLETED && !job->attached && !job->has_result &&
                job->stored_as[0] == '\0';
    for (size_t i = 0; i < job->output_count; i++) {
        print_field("Result", "%s%s%s%s%s", array_describe(&job->outputs[i]).text,
                    job->stored_as[0] ? "  @" : "", job->stored_as,
                    job->verified ? "  verified on the CPU" : "", gone ? "  (no longer kept)" : "");
    }
}

static void print_timings(const gpud_job *job) {
    const gpud_timings *times = &job->timings;
    if (job->started_at != 0) {
        print_field("Started", "%s", format_time(job->started_at, false).text);
    }
    if (job->ended_at != 0) {
        print_field("Ended", "%s", format_time(job->ended_at, false).text);
    }
    if (job->state != GPUD_PENDING) {
        print_field("Queue", "%s", format_duration(times->queue).text);
    }
    if (job->ended_at != 0 && job->started_at != 0) {
        if (times->compile >= NS_PER_MS) {
            print_field("Compile", "%s", format_duration(times->compile).text);
        }
        print_field("Copy in", "%-9s %s", format_duration(times->copy_in).text,
                    format_bytes(job->bytes_in).text);
        print_field("Kernel", "%s", format_duration(times->kernel).text);
        print_field("Copy out", "%-9s %s", format_duration(times->copy_out).text,
                    format_bytes(job->bytes_out).text);
        print_field("Total", "%s", format_duration(times->total).text);
    }
}

void job_print_details(const gpud_job *job) {
    print_field("Job", "%" PRIu64, job->id);
    print_field("Name", "%s", job->name);
    print_field("User", "%s", job->user);
    print_field("State", "%s%s%s", gpud_state_name(job->state), job->reason[0] ? ": " : "",
                job->reason);
    if (job->error[0] != '\0') {
        print_field("Error", "%s", job->error);
    }
    print_field("Operation", "%s", job->op);
    for (size_t i = 0; i < job->option_count; i++) {
        print_field("Option", "%s: %s", job->option_names[i], job->option_values[i]);
    }
    print_arrays(job);
    if (job->chunks > 1) {
        print_field("Device", "%s  (%" PRIu64 " chunks over %u stream%s)", format_devices(job).text,
                    job->chunks, job->streams, job->streams > 1 ? "s" : "");
    } else if (job->device_count > 0) {
        print_field("Device", "%s", format_devices(job).text);
    }
    if (job->attempts > 1) {
        print_field("Attempts", "%u", job->attempts);
    }
    print_field("Submitted", "%s", format_time(job->submitted_at, false).text);
    print_timings(job);
    job_print_repeats(job, stdout);
}

#define FIRST_COLUMNS                                                                              \
    {"ID", .right = true}, {"NAME", .shrinks = true}, {"USER", .shrinks = true, .expendable = 1},  \
        {"STATE", .is_state = true}, {"DEVICE", .right = true, .expendable = 3}

static const column queue_columns[] = {
    FIRST_COLUMNS, {"TIME", .right = true, .expendable = 2}, {"REASON", .shrinks = true}};
static const column history_columns[] = {
    FIRST_COLUMNS,
    {"ENDED", .expendable = 2},
    {"QUEUE", .right = true, .expendable = 5},
    {"KERNEL", .right = true, .expendable = 4},
    {"TOTAL", .right = true},
};

listing listing_make(listing_style style) {
    bool queue = style == LISTING_QUEUE;
    return (listing){
        .style = style,
        .table = {.columns = queue ? queue_columns : history_columns,
                  .column_count = queue ? COUNT_OF(queue_columns) : COUNT_OF(history_columns)}};
}

/* How long it has run, or waited if it has not started. */
static unit_text time_so_far(const gpud_job *job) {
    int64_t from = job->started_at != 0 ? job->started_at : job->submitted_at;
    int64_t to = job->ended_at != 0 ? job->ended_at : wall_clock_us();
    return format_duration(to > from ? (uint64_t)(to - from) * 1000 : 0);
}

void listing_add(const gpud_job *job, const gpud_error *error, void *context) {
    (void)error;
    listing *self = context;
    self->count++;
    if (self->style == LISTING_JSON) {
        json_list_add(&self->list, json_of_job(job));
        return;
    }
    table *rows = &self->table;
    table_add(rows, "%" PRIu64, job->id);
    table_add(rows, "%s", job->name);
    table_add(rows, "%s", job->user);
    table_add(rows, "%s", gpud_state_name(job->state));
    table_add(rows, "%s", format_devices(job).text);
    if (self->style == LISTING_QUEUE) {
        table_add(rows, "%s", time_so_far(job).text);
        table_add(rows, "%s", job->error[0] != '\0' ? job->error : job->reason);
    } else {
        table_add(rows, "%s", format_time(job->ended_at, true).text);
        table_add(rows, "%s", format_duration(job->timings.queue).text);
        table_add(rows, "%s", format_duration(job->timings.kernel).text);
        table_add(rows, "%s", format_duration(job->timings.total).text);
    }
}

void listing_finish(listing *self, bool failed) {
    if (failed && self->count == 0) {
        return;
    }
    if (self->style == LISTING_JSON) {
        json_list_finish(&self->list);
    } else {
        table_finish(&self->table);
    }
}
