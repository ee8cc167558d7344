/* run: an attached job, which touches no disk on its way. plan: the checks of a job, alone. */
#include "daemon/arrays/quota.h"
#include "daemon/jobs/execution.h"
#include "daemon/jobs/lifecycle.h"
#include "daemon/server.h"
#include "daemon/verbs/verbs.h"

void verb_plan(call *from) {
    gpud_error error;
    Wire__Plan *plan = NULL;
    plan_memory needs;
    if (job_plan(from->server, from->request->plan, &plan, &needs, &error) != GPUD_OK) {
        call_fail(from, &error);
        return;
    }
    call_reply(from, REPLY_WITH(PLAN, plan, plan));
    message_free(plan);
}

static void on_id(void *context, uint64_t id, const gpud_error *error) {
    job *self = context;
    call *client = self->client;
    if (id == 0 || client->connection == NULL) {
        job_destroy(self, false);
        call_conclude(client, error != NULL ? error : &(gpud_error){0});
        return;
    }
    self->record->id = id;
    execution_attach(self, client);
    job_register(self);
    job_enqueue(self);
    journal_note_change(self);
}

static void on_room(void *context, const gpud_error *outcome) {
    job *self = context;
    if (outcome->code != GPUD_OK) {
        on_id(self, 0, outcome);
        return;
    }
    job_create_output(self);
    ids_take(self->client, on_id, self);
}

void verb_run(call *from) {
    gpud_error error;
    job *self = NULL;
    if (job_create(from, from->request->run, true, &self, &error) != GPUD_OK ||
        job_check_user_limit(self, &error) != GPUD_OK) {
        job_destroy(self, false);
        call_fail(from, &error);
        return;
    }
    self->client = from;
    if (job_names_result(self->record)) {
        quota_book(from, blob_charge(self->record->bytes_out), on_room, self);
    } else {
        ids_take(from, on_id, self);
    }
}
