/* A gpud_job points into the message that it came in, and owns it. */
#include "client/lib/job.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "proto/bounds.h"

typedef struct owned_job {
    gpud_job job;
    Wire__Job *wire;
    char *name, *user, *stored_as, *labels[MAX_INPUTS];
    char *option_names[MAX_OPTIONS], *option_values[MAX_OPTIONS];
    gpud_array_type types[]; /* the inputs', then the outputs' */
} owned_job;

void gpud_job_free(gpud_job *job) {
    owned_job *self = (owned_job *)job;
    if (self != NULL) {
        for (size_t i = 0; i < MAX_INPUTS; i++) {
            free(self->labels[i]);
        }
        for (size_t i = 0; i < MAX_OPTIONS; i++) {
            free(self->option_names[i]);
            free(self->option_values[i]);
        }
        free(self->name);
        free(self->user);
        free(self->stored_as);
        message_free(self->wire);
        free(self);
    }
}

static gpud_code copy_text(ProtobufCBinaryData bytes, char **out, gpud_error *error) {
    *out = strndup(bytes.len > 0 ? (const char *)bytes.data : "", bytes.len);
    return *out != NULL ? GPUD_OK : fail_no_memory(error);
}

static gpud_timings read_timings(const Wire__Timings *wire) {
    if (wire == NULL) {
        return (gpud_timings){0};
    }
    return (gpud_timings){wire->queue,  wire->compile,  wire->copy_in,
                          wire->kernel, wire->copy_out, wire->total};
}

static void read_report(const Wire__Report *report, gpud_job *job) {
    job->verified = report->verified;
    job->streams = report->streams;
    job->chunks = report->chunks;
    job->timed_runs = report->runs;
    job->min = read_timings(report->min);
    job->median = read_timings(report->median);
    job->mean = read_timings(report->mean);
}

static gpud_code fill(owned_job *self, size_t inputs, size_t outputs, gpud_error *error) {
    const Wire__Job *wire = self->wire;
    TRY(copy_text(wire->name, &self->name, error));
    TRY(copy_text(wire->user, &self->user, error));
    TRY(copy_text(wire->operation != NULL ? wire->operation->store_as : (ProtobufCBinaryData){0},
                  &self->stored_as, error));
    size_t options = wire->operation != NULL ? min_u64(wire->operation->n_options, MAX_OPTIONS) : 0;
    for (size_t i = 0; i < options; i++) {
        TRY(copy_text(wire->operation->options[i]->name, &self->option_names[i], error));
        TRY(copy_text(wire->operation->options[i]->value, &self->option_values[i], error));
    }
    /* An element type that only a newer daemon knows must not hide the whole job. */
    for (size_t i = 0; i < inputs; i++) {
        TRY(copy_text(wire->operation->inputs[i]->label, &self->labels[i], error));
        array_from_wire(wire->operation->inputs[i]->type, &self->types[i], NULL);
    }
    for (size_t i = 0; i < outputs; i++) {
        array_from_wire(wire->plan->outputs[i], &self->types[inputs + i], NULL);
    }
    self->job = (gpud_job){
        .id = wire->id,
        .name = self->name,
        .user = self->user,
        .op = wire->op,
        .uid = wire->uid,
        .kind = (gpud_kind)wire->kind,
        .state = (gpud_state)wire->state,
        .reason = wire->reason,
        .blocked = wire->blocked,
        .attached = wire->attached,
        .attempts = wire->attempts,
        .device_count = wire->n_devices,
        .devices = wire->devices,
        .submitted_at = wire->submitted_at,
        .started_at = wire->started_at,
        .ended_at = wire->ended_at,
        .timings = read_timings(wire->timings),
        .bytes_in = wire->bytes_in,
        .bytes_out = wire->bytes_out,
        .error = wire->error,
        .input_count = inputs,
        .output_count = outputs,
        .input_labels = (const char *const *)self->labels,
        .inputs = self->types,
        .outputs = self->types + inputs,
        .has_result = wire->has_result,
        .stored_as = self->stored_as,
        .option_count = options,
        .option_names = (const char *const *)self->option_names,
        .option_values = (const char *const *)self->option_values,
    };
    if (wire->report != NULL) {
        read_report(wire->report, &self->job);
    }
    return GPUD_OK;
}

gpud_code job_from_wire(Wire__Job **wire, gpud_job **out, gpud_error *error) {
    *out = NULL;
    if (*wire == NULL) {
        return fail(error, GPUD_PROTOCOL, "the daemon's reply lacks its job");
    }
    const Wire__Operation *operation = (*wire)->operation;
    size_t inputs = operation != NULL ? min_u64(operation->n_inputs, MAX_INPUTS) : 0;
    size_t outputs = (*wire)->plan != NULL ? (*wire)->plan->n_outputs : 0;
    owned_job *self = calloc(1, sizeof *self + ((inputs + outputs) * sizeof(gpud_array_type)));
    if (self == NULL) {
        return fail_no_memory(error);
    }
    self->wire = *wire;
    *wire = NULL;
    gpud_code code = fill(self, inputs, outputs, error);
    if (code != GPUD_OK) {
        gpud_job_free(&self->job);
        return code;
    }
    *out = &self->job;
    return GPUD_OK;
}

gpud_code gpud_job_check(const gpud_job *job, gpud_error *error) {
    if (job->state == GPUD_COMPLETED) {
        return GPUD_OK;
    }
    const char *why = job->error[0] != '\0' ? job->error : job->reason;
    return fail(error, GPUD_JOB_FAILED, "job %" PRIu64 " %s %s%s%s", job->id,
                job->ended_at != 0 ? "ended as" : "is still", gpud_state_name(job->state),
                why[0] != '\0' ? ": " : "", why);
}
