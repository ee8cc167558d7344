/* Every job that goes to a client passes through view_of_row, which removes what is private. */
#include "daemon/jobs/view.h"

#include <inttypes.h>
#include <stdio.h>

#include "daemon/jobs/inputs.h"
#include "daemon/memory.h"
#include "daemon/server.h"
#include "daemon/store/job_rows.h"
#include "proto/text.h"
#include "proto/units.h"

Wire__Job *view_of_row(job_view *view, const Wire__Job *row, const call *viewer) {
    view->shown = *row;
    if (!call_may_access(viewer, row->uid)) {
        view->shown.error = "";
        view->shown.operation = NULL;
        view->shown.plan = NULL;
        view->shown.report = NULL;
        view->shown.has_result = false;
    }
    return &view->shown;
}

static void explain_no_device(const job *waiting, char *out, size_t size) {
    const server *daemon = waiting->server;
    const scheduler *plan = &daemon->scheduler;
    uint64_t needed = waiting->claim.memory_least;
    for (uint32_t i = 0; i < plan->device_count; i++) {
        if (plan->devices[i].memory >= needed) {
            snprintf(out, size, "device %u is down: %s", i, daemon->devices[i].problem.message);
            return;
        }
    }
    if (plan->device_count == 0) {
        snprintf(out, size, "%s", daemon->discovery.problem.message);
    } else {
        snprintf(out, size, "it needs %s, which no device has", format_bytes(needed).text);
    }
}

static void explain_wait(job_view *view, const job *waiting) {
    static const char *const reasons[] = {
        [WAIT_OWN_JOBS] = "behind this user's earlier jobs",
        [WAIT_STREAM] = "waiting for a free stream",
        [WAIT_MEMORY] = "waiting for device memory",
        [WAIT_EMPTY_DEVICE] = "its worker died; waiting for an empty device, to run alone",
    };
    view->shown.reason = view->reason;
    if (waiting->claim.state == CLAIM_IDLE) {
        snprintf(view->reason, sizeof view->reason, "waiting for the result of job %" PRIu64,
                 inputs_awaited_job(waiting));
        return;
    }
    if (waiting->claim.state == CLAIM_PLACED) {
        snprintf(view->reason, sizeof view->reason, "the worker of device %u is starting",
                 waiting->claim.device);
        return;
    }
    wait_reason why = scheduler_why_waiting(&waiting->server->scheduler, &waiting->claim);
    view->shown.blocked = why == WAIT_NO_DEVICE;
    if (why == WAIT_NO_DEVICE) {
        explain_no_device(waiting, view->reason, sizeof view->reason);
    } else {
        snprintf(view->reason, sizeof view->reason, "%s", reasons[why]);
    }
}

Wire__Job *view_of_job(job_view *view, const job *live, const call *viewer) {
    view_of_row(view, live->record, viewer);
    if (job_state(live) == GPUD_PENDING) {
        explain_wait(view, live);
    }
    return &view->shown;
}

void view_reply(call *from, const Wire__Job *row, job *live) {
    job_view view;
    Wire__Job *shown =
        live != NULL ? view_of_job(&view, live, from) : view_of_row(&view, row, from);
    call_reply(from, REPLY_WITH(JOB, job, shown));
}

bool view_require_access(call *from, const Wire__Job *row, const char *action) {
    if (call_may_access(from, row->uid)) {
        return true;
    }
    call_refuse(from, GPUD_DENIED,
                "job %" PRIu64 " belongs to %.*s; only its owner or an admin can %s", row->id,
                BYTES_FOR_PRINTF(row->user), action);
    return false;
}

typedef struct lookup {
    store_task task;
    call *call;
    uint64_t id;
    job_found *found;
    Wire__Job *row;
} lookup;

static void keep_row(const Wire__Job *row, void *context) {
    ((lookup *)context)->row = must_have(message_clone(row));
}

static gpud_code read_row(store_task *task, database *db, gpud_error *error) {
    lookup *self = CONTAINER_OF(task, lookup, task);
    return job_rows_find(db, self->id, keep_row, self, error);
}

static void after_read(store_task *task) {
    lookup *self = CONTAINER_OF(task, lookup, task);
    /* Its submission may have been committed meanwhile. */
    job *live = id_map_get(&self->call->server->jobs_by_id, self->id);
    if (live != NULL) {
        self->found(self->call, live->record, live);
    } else if (task->error.code != GPUD_OK) {
        call_fail(self->call, &task->error);
    } else if (self->row == NULL) {
        call_refuse(self->call, GPUD_NOT_FOUND,
                    "there is no job %" PRIu64 "; 'gpuctl queue' and 'gpuctl history' list them",
                    self->id);
    } else {
        self->found(self->call, self->row, NULL);
    }
    message_free(self->row);
    free(self);
}

void view_look_up(call *from, uint64_t id, job_found *found) {
    job *live = id_map_get(&from->server->jobs_by_id, id);
    if (live != NULL) {
        found(from, live->record, live);
        return;
    }
    lookup *self = NEW(lookup);
    *self = (lookup){.call = from, .id = id, .found = found};
    store_read(from->server->store, &self->task, read_row, after_read);
}
