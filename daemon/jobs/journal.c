/* The store's thread gets copies of the records, so the loop may go on changing them. */
#include "daemon/jobs/journal.h"

#include "daemon/jobs/lifecycle.h"
#include "daemon/log.h"
#include "daemon/memory.h"
#include "daemon/server.h"
#include "daemon/store/job_rows.h"

/* Half of the 100 ms in which an attached job reaches the history; the sync has the rest. */
#define BATCH_DELAY_MS 50
#define RETRY_DELAY_MS 500

typedef struct entry {
    job *job;
    Wire__Job *record;
} entry;

typedef struct batch {
    store_task task;
    server *server;
    entry *entries;
    size_t count;
} batch;

static gpud_code save_batch(store_task *task, database *db, gpud_error *error) {
    const batch *self = CONTAINER_OF(task, batch, task);
    for (const entry *each = self->entries; each < self->entries + self->count; each++) {
        const Wire__Job *record = each->record;
        TRY(job_rows_save(db, record, (ProtobufCBinaryData){0}, error));
        if (!record->attached && job_state_is_final((gpud_state)record->state)) {
            TRY(blob_rows_end_job(db, record->id, record->has_result, error));
        }
    }
    return GPUD_OK;
}

static void after_save(store_task *task) {
    batch *self = CONTAINER_OF(task, batch, task);
    journal *state = &self->server->journal;
    bool failed = task->error.code != GPUD_OK;
    if (failed != state->failing) {
        log_line("%s%s", failed ? "cannot save jobs, and will keep trying: " : "saving jobs again",
                 task->error.message);
    }
    state->failing = failed;
    for (entry *each = self->entries; each < self->entries + self->count; each++) {
        message_free(each->record);
        each->job->saves_in_flight--;
        if (failed) {
            journal_note_change(each->job);
        }
        job_note_saved(each->job, &task->error);
    }
    free(self->entries);
    free(self);
}

void journal_flush(server *daemon) {
    journal *state = &daemon->journal;
    uv_timer_stop(&state->timer);
    size_t count = 0;
    job *each = NULL;
    TAILQ_FOREACH (each, &state->unsaved, journal_link) {
        count++;
    }
    if (count == 0) {
        return;
    }
    batch *self = NEW(batch);
    self->server = daemon;
    self->entries = NEW_ARRAY(entry, count);
    TAILQ_FOREACH (each, &state->unsaved, journal_link) {
        each->unsaved = false;
        each->saves_in_flight++;
        self->entries[self->count++] = (entry){each, must_have(message_clone(each->record))};
    }
    TAILQ_INIT(&state->unsaved);
    store_write(daemon->store, &self->task, save_batch, after_save);
}

static void on_timer(uv_timer_t *timer) {
    journal_flush(timer->data);
}

void journal_init(server *daemon) {
    TAILQ_INIT(&daemon->journal.unsaved);
    server_init_timer(daemon, &daemon->journal.timer, daemon);
}

void journal_note_change(job *changed) {
    journal *state = &changed->server->journal;
    if (!changed->unsaved) {
        changed->unsaved = true;
        TAILQ_INSERT_TAIL(&state->unsaved, changed, journal_link);
    }
    bool urgent = !changed->record->attached && job_state_is_final(job_state(changed));
    uint64_t delay = urgent ? 0 : BATCH_DELAY_MS;
    delay = state->failing ? RETRY_DELAY_MS : delay;
    if (delay == 0 || !uv_is_active((uv_handle_t *)&state->timer)) {
        uv_timer_start(&state->timer, on_timer, delay, 0);
    }
}
