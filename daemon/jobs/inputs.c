/* A blob that is still being saved exists only on one device. An attached job may use it there. A
 * submitted one is not accepted until it is on disk, since its inputs must survive a crash. */
#include "daemon/jobs/inputs.h"

#include <inttypes.h>
#include <stdio.h>

#include "daemon/arrays/names.h"
#include "daemon/jobs/lifecycle.h"
#include "daemon/jobs/results.h"
#include "daemon/jobs/view.h"
#include "daemon/memory.h"
#include "daemon/server.h"

static Wire__Operation *operation_of(const Wire__Request *request) {
    switch (request->body_case) {
    case WIRE__REQUEST__BODY_PLAN:
        return request->plan;
    case WIRE__REQUEST__BODY_RUN:
        return request->run->operation;
    case WIRE__REQUEST__BODY_SUBMIT:
        return request->submit->operation;
    case WIRE__REQUEST__BODY_PUT:
        return request->put->operation;
    default:
        return NULL;
    }
}

static void set_type(call *from, const Wire__ArrayType *type) {
    Wire__Input *input = operation_of(from->request)->inputs[from->inputs_bound];
    message_free(input->type);
    input->type = must_have(message_clone(type));
}

// NOLINTBEGIN(misc-no-recursion): once for each input, at most
static void bind_rest(call *from);

static void on_result(call *from, blob *result) {
    from->stored[from->inputs_bound] = spool_hold(&from->server->spool, result->id);
    bind_rest(from);
}

static void on_job(call *from, const Wire__Job *row, job *live) {
    gpud_error error;
    if (row->uid != from->user->uid) {
        call_refuse(from, GPUD_DENIED,
                    "job %" PRIu64 " belongs to %.*s; only its owner can use its result", row->id,
                    BYTES_FOR_PRINTF(row->user));
    } else if (result_check(row, true, &error) != GPUD_OK) {
        call_refuse(from, GPUD_NOT_FOUND, "%s", error.message);
    } else {
        set_type(from, row->plan->outputs[0]);
        result_find(from, row, live, on_result);
    }
}

static void on_awaited_change(void *context, uint64_t key, uint64_t id) {
    (void)key;
    (void)id;
    call *from = context;
    from->on_abandon = NULL;
    bind_rest(from);
}

static void on_waiter_gone(call *from) {
    blob_unwatch(&from->server->spool, from->context, from);
    call_conclude(from, &(gpud_error){0});
}

void inputs_await(call *from, blob *awaited) {
    from->context = awaited;
    from->on_abandon = on_waiter_gone;
    if (from->connection != NULL) {
        blob_watch(awaited, on_awaited_change, from, 0);
    } else {
        on_waiter_gone(from);
    }
}

/* Returns whether the input is bound. If not, the call has ended, or will come back to bind_rest.
 */
static bool bind_one(call *from, const Wire__Input *input) {
    blob **held = &from->stored[from->inputs_bound];
    gpud_error error;
    named_array *array = NULL;
    if (*held == NULL && input->array.len == 0) {
        view_look_up(from, input->job, on_job);
        return false;
    }
    if (*held == NULL) {
        if (names_find(from->user, input->array, false, &array, &error) != GPUD_OK) {
            call_fail(from, &error);
            return false;
        }
        set_type(from, array->type);
        *held = spool_hold(&from->server->spool, array->blob->id);
    }
    Wire__Request__BodyCase kind = from->request->body_case;
    blob_state state = (*held)->state;
    if (state == BLOB_LOST) {
        call_refuse(from, GPUD_NOT_FOUND, "%.*s is lost: job %" PRIu64 " left no result",
                    BYTES_FOR_PRINTF(input->label), (*held)->maker);
        return false;
    }
    if ((kind == WIRE__REQUEST__BODY_SUBMIT && state == BLOB_SAVING) ||
        (kind == WIRE__REQUEST__BODY_PUT && state != BLOB_STORED)) {
        inputs_await(from, *held);
        return false;
    }
    return true;
}

static void bind_rest(call *from) {
    const Wire__Operation *operation = operation_of(from->request);
    size_t count = operation != NULL ? min_u64(operation->n_inputs, MAX_INPUTS) : 0;
    for (; from->inputs_bound < count; from->inputs_bound++) {
        const Wire__Input *input = operation->inputs[from->inputs_bound];
        if (input_is_stored(input) && !bind_one(from, input)) {
            return;
        }
    }
    if (from->connection != NULL) {
        from->when_bound(from);
    } else {
        call_conclude(from, &(gpud_error){0});
    }
}
// NOLINTEND(misc-no-recursion)

void inputs_bind(call *from, void (*then)(call *from)) {
    from->when_bound = then;
    bind_rest(from);
}

/* By its id, because the job may be gone by now. */
static void on_input_changed(void *context, uint64_t job_id, uint64_t blob_id) {
    job *self = id_map_get(&((server *)context)->jobs_by_id, job_id);
    if (self == NULL) {
        return;
    }
    for (size_t i = 0; i < MAX_INPUTS; i++) {
        if (self->inputs[i] != NULL && self->inputs[i]->id == blob_id) {
            self->watched &= ~(1U << i);
        }
    }
    if (job_state(self) == GPUD_PENDING) {
        job_release_claim(self);
        job_enqueue(self);
    }
}

static void end_without_input(job *self, size_t index) {
    char reason[96] = "an input was lost";
    gpud_error error;
    const blob *lost = self->inputs[index];
    if (lost->maker != 0) {
        snprintf(reason, sizeof reason, "job %" PRIu64 " left no result for it", lost->maker);
    }
    error_set(&error, GPUD_NOT_FOUND, "%s: %.*s", reason,
              BYTES_FOR_PRINTF(self->record->operation->inputs[index]->label));
    job_apply(self, lost->maker != 0 ? JOB_CANCEL : JOB_FAIL, reason, error.message);
}

bool inputs_review(job *self) {
    uint64_t possible = UINT64_MAX; /* the devices on which all of its inputs can be had */
    const blob *largest = NULL;
    for (size_t i = 0; i < MAX_INPUTS; i++) {
        blob *input = self->inputs[i];
        if (input == NULL) {
            continue;
        }
        if (input->state == BLOB_LOST) {
            end_without_input(self, i);
            return false;
        }
        if (input->state != BLOB_STORED) {
            possible &= input->state == BLOB_SAVING && self->resident ? input->resident : 0;
            if (!(self->watched & (1U << i))) {
                self->watched |= 1U << i;
                blob_watch(input, on_input_changed, self->server, self->record->id);
            }
        }
        if (input->resident != 0 && (largest == NULL || input->bytes > largest->bytes)) {
            largest = input;
        }
    }
    self->claim.bound = possible != UINT64_MAX;
    self->claim.preferred = largest != NULL ? largest->resident : 0;
    self->claim.preferred = self->claim.bound ? possible : self->claim.preferred;
    return possible != 0;
}

uint64_t inputs_awaited_job(const job *self) {
    for (size_t i = 0; i < MAX_INPUTS; i++) {
        if (self->inputs[i] != NULL && self->inputs[i]->state != BLOB_STORED) {
            return self->inputs[i]->maker;
        }
    }
    return 0;
}
