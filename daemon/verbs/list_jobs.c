/* list_jobs: one page of the queue, from memory, or of the history, from the database. */
#include "daemon/jobs/view.h"
#include "daemon/memory.h"
#include "daemon/server.h"
#include "daemon/store/job_rows.h"
#include "daemon/verbs/verbs.h"

/* A page ends here even if its filter has matched nothing, so that the loop is never held long. */
#define MAX_JOBS_EXAMINED 20000

static uint32_t page_size(const Wire__JobQuery *query) {
    return query->limit > 0 && query->limit < MAX_JOBS_PER_PAGE ? query->limit : MAX_JOBS_PER_PAGE;
}

static bool matches(const call *from, const Wire__Job *row) {
    const Wire__JobQuery *query = from->request->list_jobs;
    return !job_state_is_final((gpud_state)row->state) &&
           (!query->mine || row->uid == from->user->uid) &&
           (query->user.len == 0 || bytes_equal(query->user, row->user)) &&
           (query->name.len == 0 || bytes_equal(query->name, row->name)) &&
           (query->state == 0 || query->state == row->state);
}

static job *first_after(server *daemon, uint64_t cursor) {
    job *found = id_map_get(&daemon->jobs_by_id, cursor);
    if (found == NULL) {
        found = TAILQ_FIRST(&daemon->jobs);
    }
    while (found != NULL && found->record->id <= cursor) {
        found = TAILQ_NEXT(found, link);
    }
    return found;
}

static void list_queue(call *from) {
    const Wire__JobQuery *query = from->request->list_jobs;
    uint32_t limit = page_size(query);
    job_view *views = must_have(malloc(limit * sizeof *views));
    Wire__Job *listed[MAX_JOBS_PER_PAGE];
    Wire__JobList page = WIRE__JOB_LIST__INIT;
    page.jobs = listed;
    job *each = first_after(from->server, query->cursor);
    for (int seen = 0; each != NULL && page.n_jobs < limit && seen < MAX_JOBS_EXAMINED; seen++) {
        if (matches(from, each->record)) {
            listed[page.n_jobs] = view_of_job(&views[page.n_jobs], each, from);
            page.n_jobs++;
        }
        page.cursor = each->record->id;
        each = TAILQ_NEXT(each, link);
    }
    page.cursor = each != NULL ? page.cursor : 0;
    call_reply(from, REPLY_WITH(JOBS, jobs, &page));
    free(views);
}

typedef struct history_page {
    store_task task;
    call *call;
    Wire__Job *rows[MAX_JOBS_PER_PAGE];
    size_t count;
    uint64_t stopped_at;
} history_page;

static void keep_row(const Wire__Job *row, void *context) {
    history_page *self = context;
    job_view view;
    self->rows[self->count++] = must_have(message_clone(view_of_row(&view, row, self->call)));
}

static gpud_code read_history(store_task *task, database *db, gpud_error *error) {
    history_page *self = CONTAINER_OF(task, history_page, task);
    const Wire__JobQuery *query = self->call->request->list_jobs;
    return job_rows_history(db, query, self->call->user->uid, page_size(query), keep_row, self,
                            &self->stopped_at, error);
}

static void send_history(store_task *task) {
    history_page *self = CONTAINER_OF(task, history_page, task);
    Wire__JobList page = WIRE__JOB_LIST__INIT;
    page.jobs = self->rows;
    page.n_jobs = self->count;
    page.cursor = self->stopped_at;
    if (self->count == page_size(self->call->request->list_jobs)) {
        page.cursor = self->rows[self->count - 1]->id;
    }
    call_resume(self->call);
    if (task->error.code == GPUD_OK) {
        call_reply(self->call, REPLY_WITH(JOBS, jobs, &page));
    } else {
        call_fail(self->call, &task->error);
    }
    for (size_t i = 0; i < self->count; i++) {
        message_free(self->rows[i]);
    }
    free(self);
}

void verb_list_jobs(call *from) {
    if (!from->request->list_jobs->ended) {
        list_queue(from);
        return;
    }
    history_page *self = NEW(history_page);
    self->call = from;
    call_pause(from); /* pages are large, so a connection gets one at a time */
    journal_flush(from->server);
    store_read(from->server->store, &self->task, read_history, send_history);
}
