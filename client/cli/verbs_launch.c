/* The verbs that make a job or deliver its result: submit, run and result. */
#include <inttypes.h>
#include <string.h>

#include "client/cli/destination.h"
#include "client/cli/job_display.h"
#include "client/cli/verbs.h"
#include "client/cli/work.h"

/* What these verbs hold, so that there is one place that frees it. */
typedef struct holdings {
    work work;
    gpud_output *output;
    gpud_job *job;
    bool fetched; /* `output` holds the stored result of `job` */
} holdings;

typedef gpud_code holding_verb(session *self, holdings *held, gpud_error *error);

static gpud_code with_holdings(holding_verb *function, session *self, gpud_error *error) {
    holdings held = {0};
    gpud_code code = function(self, &held, error);
    if (held.job != NULL) { /* even a failed job is what --json promises */
        gpud_error printing;
        destination_say_notes(self, held.output, held.job, held.work.request != NULL);
        if (destination_print(self, held.output, held.job, &printing) != GPUD_OK) {
            session_report(self, &printing);
        } else if (code == GPUD_OK && held.fetched && destination_is_complete(self)) {
            gpud_mark_fetched(self->client, held.job->id,
                              &printing); /* or it is just kept longer */
        }
        if (!self->json && held.work.request != NULL) {
            job_print_repeats(held.job, stderr);
        }
    }
    work_clear(&held.work);
    gpud_output_free(held.output);
    gpud_job_free(held.job);
    return code;
}

static gpud_code open_output(session *self, holdings *held, gpud_error *error) {
    TRY(destination_open(self, &held->output, error));
    session_defer_signals(self);
    return GPUD_OK;
}

static gpud_code require_no_conversion(const session *self, gpud_error *error) {
    for (option_id id = OPTION_OUT_FORMAT; id <= OPTION_OUT_DTYPE; id++) {
        if (session_option(self, id) != NULL) {
            return fail(error, GPUD_INVALID,
                        "--%s needs -o FILE, or belongs with 'result' or 'get'",
                        option_specs[id].name);
        }
    }
    return GPUD_OK;
}

static gpud_code run(session *self, holdings *held, gpud_error *error) {
    TRY(work_prepare(self, &held->work, error));
    TRY(destination_array(self) != NULL ? require_no_conversion(self, error)
                                        : open_output(self, held, error));
    return gpud_run(self->client, held->work.request, held->output, &held->job, error);
}

static gpud_code follow(session *self, holdings *held, gpud_error *error) {
    uint64_t id = held->job->id;
    gpud_job *ended = NULL;
    gpud_code code = gpud_wait(self->client, id, &ended, error);
    if (code == GPUD_INTERRUPTED) {
        session_say(self, "job %" PRIu64 " goes on; 'gpuctl cancel %" PRIu64 "' stops it", id, id);
    }
    TRY(code);
    gpud_job_free(held->job);
    held->job = ended;
    TRY(gpud_job_check(ended, error));
    held->fetched = held->output != NULL;
    return held->fetched ? gpud_result(self->client, id, held->output, error) : GPUD_OK;
}

static gpud_code submit(session *self, holdings *held, gpud_error *error) {
    const char *path = session_option(self, OPTION_OUTPUT);
    if (path != NULL && strcmp(path, "-") == 0) {
        return fail(error, GPUD_INVALID, "submit prints the id on stdout; use 'run' for -o -");
    }
    path = destination_array(self) != NULL ? NULL : path;
    if (path == NULL) {
        TRY(require_no_conversion(self, error));
    }
    TRY(work_prepare(self, &held->work, error));
    if (path != NULL) {
        TRY(destination_open(self, &held->output, error));
    }
    session_defer_signals(self);
    TRY(gpud_submit(self->client, held->work.request, held->output, &held->job, error));
    session_clear_bar(self);
    if (!self->json) {
        printf("%" PRIu64 "\n", held->job->id);
        fflush(stdout);
    }
    if (held->job->blocked) {
        session_say(self, "job %" PRIu64 " is waiting: %s", held->job->id, held->job->reason);
    }
    bool waits = path != NULL || session_option(self, OPTION_WAIT) != NULL;
    return waits ? follow(self, held, error) : GPUD_OK;
}

static gpud_code result(session *self, holdings *held, gpud_error *error) {
    uint64_t id = 0;
    TRY(parse_job_id(self->operands[0], &id, error));
    TRY(open_output(self, held, error));
    TRY(gpud_result(self->client, id, held->output, error));
    held->fetched = true;
    return gpud_status(self->client, id, &held->job, error);
}

gpud_code verb_run(session *self, gpud_error *error) {
    return with_holdings(run, self, error);
}

gpud_code verb_submit(session *self, gpud_error *error) {
    return with_holdings(submit, self, error);
}

gpud_code verb_result(session *self, gpud_error *error) {
    return with_holdings(result, self, error);
}
