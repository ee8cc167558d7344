/* The last daemon's end is one more event, applied through the live transition table: submitted
 * jobs are interrupted, and attached ones, whose clients are gone, fail. */
#include "daemon/jobs/recovery.h"

#include "daemon/arrays/names.h"
#include "daemon/jobs/lifecycle.h"
#include "daemon/log.h"
#include "daemon/store/job_rows.h"

static void restore_job(const Wire__Job *row, void *context) {
    job_register(job_from_row(context, row));
}

static void restore_blob(const blob_row *row, void *context) {
    server *daemon = context;
    job *holder = id_map_get(&daemon->jobs_by_id, row->job);
    blob *restored = spool_restore(&daemon->spool, row->blob, users_get(&daemon->users, row->uid),
                                   row->bytes, holder != NULL && row->is_output);
    if (holder != NULL && row->is_output) {
        holder->output = restored;
        restored->maker = row->job;
    } else if (holder != NULL && row->position < MAX_INPUTS) {
        holder->inputs[row->position] = restored;
    }
}

static gpud_code check_runnable(job *self, gpud_error *error) {
    TRY(job_prepare_claim(self, error));
    bool whole = self->record->plan != NULL && self->output != NULL;
    for (size_t i = 0; i < self->record->operation->n_inputs; i++) {
        whole = whole && self->inputs[i] != NULL;
    }
    return whole ? GPUD_OK : fail(error, GPUD_IO, "its rows in the database are incomplete");
}

static void resume(job *self) {
    gpud_error error;
    if (self->record->attached) {
        job_apply(self, JOB_FAIL, "the daemon died", NULL);
    } else if (check_runnable(self, &error) != GPUD_OK) {
        job_apply(self, JOB_FAIL, "it could not be recovered", error.message);
    } else {
        if (job_state(self) != GPUD_PENDING) {
            job_apply(self, JOB_INTERRUPT, NULL, NULL);
        }
        job_enqueue(self);
    }
}

gpud_code recovery_load(server *daemon, gpud_error *error) {
    TRY(job_rows_unfinished(daemon->db, restore_job, daemon, error));
    TRY(blob_rows_each(daemon->db, restore_blob, daemon, error));
    TRY(names_restore(daemon, error));
    return spool_remove_strays(&daemon->spool, error);
}

void recovery_resume(server *daemon) {
    size_t count = 0;
    job *each = NULL;
    TAILQ_FOREACH (each, &daemon->jobs, link) {
        resume(each);
        count++;
    }
    if (count > 0) {
        log_line("recovered %zu unfinished jobs", count);
    }
}
