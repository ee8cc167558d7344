/* The keys here are a contract: add to them, never change one. */
#include "client/cli/json.h"

#include <stdio.h>
#include <string.h>

#include "proto/text.h"

/* 15 digits show every nanosecond of a job that took days, and none of binary's noise. */
#define STYLE (JSON_ENSURE_ASCII | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15))

json_t *json_text(const char *bytes) {
    static const char replacement[] = "\xef\xbf\xbd";
    char valid[3 * 4096 + 4]; /* the longest option, all replaced */
    size_t used = 0;
    for (size_t at = 0, length = strlen(bytes); at < length && used + 4 <= sizeof valid;) {
        uint32_t code_point = 0;
        size_t size = text_decode(bytes + at, length - at, &code_point);
        size_t written = size > 0 ? size : sizeof replacement - 1;
        memcpy(valid + used, size > 0 ? bytes + at : replacement, written);
        used += written;
        at += max_u64(size, 1);
    }
    return json_stringn(valid, used);
}

json_t *json_text_or_null(const char *bytes) {
    return bytes[0] != '\0' ? json_text(bytes) : json_null();
}

json_t *json_time(int64_t microseconds) {
    time_t seconds = (time_t)(microseconds / 1000000);
    struct tm parts;
    char text[32];
    if (microseconds == 0 || gmtime_r(&seconds, &parts) == NULL ||
        strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", &parts) == 0) {
        return json_null();
    }
    return json_sprintf("%s.%06dZ", text, (int)(microseconds % 1000000));
}

static json_t *json_timings(const gpud_timings *times, bool with_queue) {
    json_t *out = json_pack("{sf sf sf sf sf sf}", "queue", (double)times->queue / 1e3, "compile",
                            (double)times->compile / 1e3, "copy_in", (double)times->copy_in / 1e3,
                            "kernel", (double)times->kernel / 1e3, "copy_out",
                            (double)times->copy_out / 1e3, "total", (double)times->total / 1e3);
    if (!with_queue) {
        json_object_del(out, "queue");
        json_object_del(out, "compile");
    }
    return out;
}

json_t *json_of_type(const gpud_array_type *type) {
    json_t *shape = json_array();
    for (uint32_t k = 0; k < min_u64(type->rank, GPUD_MAX_RANK); k++) {
        json_array_append_new(shape, json_integer((json_int_t)type->shape[k]));
    }
    return json_pack("{ss so}", "dtype", gpud_dtype_name(type->dtype), "shape", shape);
}

json_t *json_of_devices(const uint32_t *devices, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(list, json_integer(devices[i]));
    }
    return list;
}

static json_t *json_arrays(const gpud_array_type *types, const char *const *labels, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        json_t *array = json_of_type(&types[i]);
        if (labels != NULL) {
            json_object_set_new(array, "label", json_text_or_null(labels[i]));
        }
        json_array_append_new(list, array);
    }
    return list;
}

static json_t *json_options(const gpud_job *job) {
    json_t *out = json_object();
    for (size_t i = 0; i < job->option_count; i++) {
        json_object_set_new(out, job->option_names[i], json_text(job->option_values[i]));
    }
    return out;
}

static json_t *json_repeat(const gpud_job *job) {
    if (job->timed_runs == 0) {
        return json_null();
    }
    return json_pack("{si so so so}", "runs", (int)job->timed_runs, "min_us",
                     json_timings(&job->min, false), "median_us", json_timings(&job->median, false),
                     "mean_us", json_timings(&job->mean, false));
}

json_t *json_of_job(const gpud_job *job) {
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"id", json_integer((json_int_t)job->id)},
        {"name", json_text(job->name)},
        {"user", json_text(job->user)},
        {"kind", json_text(gpud_kind_name(job->kind))},
        {"op", json_text_or_null(job->op)},
        {"state", json_text(gpud_state_name(job->state))},
        {"reason", json_text_or_null(job->reason)},
        {"devices", json_of_devices(job->devices, job->device_count)},
        {"gpus", json_integer(0)}, /* an op takes a stream, and reserves no share */
        {"array_job_id", json_null()},
        {"array_task_id", json_null()},
        {"parent_id", json_null()},
        {"exit_code", json_null()},
        {"error", json_text_or_null(job->error)},
        {"submitted_at", json_time(job->submitted_at)},
        {"started_at", json_time(job->started_at)},
        {"ended_at", json_time(job->ended_at)},
        {"timings_us", json_timings(&job->timings, true)},
        {"bytes_in", json_integer((json_int_t)job->bytes_in)},
        {"bytes_out", json_integer((json_int_t)job->bytes_out)},
        {"attached", json_boolean(job->attached)},
        {"attempts", json_integer(job->attempts)},
        {"options", json_options(job)},
        {"inputs", json_arrays(job->inputs, job->input_labels, job->input_count)},
        {"outputs", json_arrays(job->outputs, NULL, job->output_count)},
        {"stored_as", json_text_or_null(job->stored_as)},
        {"has_result", json_boolean(job->has_result)},
        {"verified", json_boolean(job->verified)},
        {"streams", json_integer(job->streams)},
        {"chunks", json_integer((json_int_t)job->chunks)},
        {"repeat", json_repeat(job)},
    };
    json_t *out = json_object();
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        json_object_set_new(out, members[i].key, members[i].value);
    }
    return out;
}

void json_print(json_t *value) {
    json_dumpf(value, stdout, STYLE);
    putchar('\n');
    json_decref(value);
}

void json_print_open(json_t *value) {
    putchar('{');
    json_dumpf(value, stdout, STYLE | JSON_EMBED);
    json_decref(value);
}

void json_list_add(json_list *self, json_t *value) {
    fputs(self->count++ == 0 ? "[\n" : ",\n", stdout);
    json_dumpf(value, stdout, STYLE);
    json_decref(value);
}

void json_list_finish(const json_list *self) {
    puts(self->count == 0 ? "[]" : "\n]");
}
