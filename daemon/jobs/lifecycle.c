/* A job is freed in one place only, after a save, so no caller of job_apply loses it. */
#include "daemon/jobs/lifecycle.h"

#include <inttypes.h>

#include "daemon/jobs/execution.h"
#include "daemon/jobs/inputs.h"
#include "daemon/jobs/view.h"
#include "daemon/server.h"

void job_register(job *self) {
    server *daemon = self->server;
    if (self->output != NULL) {
        self->output->maker = self->record->id;
    }
    id_map_put(&daemon->jobs_by_id, self->record->id, self);
    job *before = TAILQ_LAST(&daemon->jobs, job_list);
    while (before != NULL && before->record->id > self->record->id) {
        before = TAILQ_PREV(before, job_list, link);
    }
    if (before != NULL) {
        TAILQ_INSERT_AFTER(&daemon->jobs, before, self, link);
    } else {
        TAILQ_INSERT_HEAD(&daemon->jobs, self, link);
    }
}

void job_enqueue(job *self) {
    if (!inputs_review(self)) {
        return;
    }
    self->claim.id = self->record->id;
    scheduler_enqueue(&self->server->scheduler, &self->claim);
    execution_wake(self->server);
    job_view view;
    if (self->client != NULL && view_of_job(&view, self, self->client)->blocked) {
        call_send(self->client, REPLY_WITH(BLOCKED, blocked, &view.shown));
    }
}

void job_release_claim(job *self) {
    bool placed = self->claim.state == CLAIM_PLACED;
    scheduler_remove(&self->server->scheduler, &self->claim);
    if (placed) {
        device_note_release(&self->server->devices[self->claim.device]);
    }
    execution_wake(self->server);
}

void job_apply(job *self, job_event event, const char *reason, const char *error) {
    Wire__Job *record = self->record;
    gpud_state next = job_state_after(job_state(self), event);
    if (next == GPUD_STATE_NONE) {
        return;
    }
    uint64_t age = monotonic_ns() - self->submitted_ns;
    if (job_state(self) == GPUD_PENDING && next != GPUD_PENDING) {
        record->timings->queue = age;
    }
    record->state = next;
    job_set_text(&record->reason, reason);
    job_set_text(&record->error, error);
    if (next == GPUD_RUNNING) {
        record->started_at = wall_clock_us();
        record->attempts++;
    } else if (next == GPUD_PENDING) {
        record->started_at = 0;
        job_set_device(self, NULL);
    } else {
        record->ended_at = wall_clock_us();
        record->timings->total = age;
        record->has_result =
            next == GPUD_COMPLETED && !record->attached && !job_names_result(record);
        if (record->has_result) { /* this one is its row's, and outlives it */
            spool_hold(&self->server->spool, self->output->id);
        }
        self->user->jobs--;
        execution_stop(self);
    }
    journal_note_change(self);
}

static void on_waiter_gone(call *waiter) {
    job *self = waiter->context;
    TAILQ_REMOVE(&self->waiters, waiter, waiting);
    view_reply(waiter, self->record, self);
}

void job_add_waiter(job *self, call *waiter) {
    bool saved = !self->unsaved && self->saves_in_flight == 0;
    if (waiter->connection == NULL || (job_state_is_final(job_state(self)) && saved)) {
        view_reply(waiter, self->record, self);
        return;
    }
    waiter->context = self;
    waiter->on_abandon = on_waiter_gone;
    TAILQ_INSERT_TAIL(&self->waiters, waiter, waiting);
}

/* If the end could not be saved, those who only wait still learn it. A cancellation that a crash
 * could undo is not confirmed. */
static void answer_waiters(job *self, const gpud_error *outcome) {
    for (call *waiter = TAILQ_FIRST(&self->waiters), *next; waiter != NULL; waiter = next) {
        next = TAILQ_NEXT(waiter, waiting);
        if (outcome->code != GPUD_OK && waiter->request->body_case == WIRE__REQUEST__BODY_CANCEL) {
            call_refuse(waiter, outcome->code,
                        "job %" PRIu64 " has stopped, but that is not yet on disk: %s",
                        self->record->id, outcome->message);
        } else {
            view_reply(waiter, self->record, self);
        }
    }
    TAILQ_INIT(&self->waiters);
}

void job_note_saved(job *self, const gpud_error *outcome) {
    bool failed = outcome->code != GPUD_OK;
    if (!job_state_is_final(job_state(self)) || self->saves_in_flight > 0 ||
        (self->unsaved && !failed)) {
        return;
    }
    answer_waiters(self, outcome);
    if (!failed && !self->in_worker) {
        server *daemon = self->server;
        id_map_take(&daemon->jobs_by_id, self->record->id);
        TAILQ_REMOVE(&daemon->jobs, self, link);
        job_destroy(self, false);
        server_note_activity(daemon);
    }
}
