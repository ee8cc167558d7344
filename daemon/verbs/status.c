/* status, wait and cancel: the requests that answer with one job. */
#include <stdio.h>

#include "daemon/jobs/lifecycle.h"
#include "daemon/jobs/view.h"
#include "daemon/verbs/verbs.h"

void verb_status(call *from) {
    view_look_up(from, from->request->status->id, view_reply);
}

static void reply_at_end(call *from, const Wire__Job *row, job *live) {
    if (live != NULL) {
        job_add_waiter(live, from);
    } else {
        view_reply(from, row, NULL);
    }
}

void verb_wait(call *from) {
    view_look_up(from, from->request->wait->id, reply_at_end);
}

static void cancel(call *from, const Wire__Job *row, job *live) {
    if (!view_require_access(from, row, "cancel it")) {
        return;
    }
    if (live != NULL) {
        char reason[USER_NAME_BYTES + 16];
        snprintf(reason, sizeof reason, "cancelled by %s", from->user->name);
        job_apply(live, JOB_CANCEL, reason, NULL);
    }
    reply_at_end(from, row, live);
}

void verb_cancel(call *from) {
    view_look_up(from, from->request->cancel->id, cancel);
}
