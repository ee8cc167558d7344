/* A job while the daemon has it in memory: from its request until it has ended, has left its
 * worker, and is on disk. After that only the database knows it. */
#ifndef DAEMON_JOBS_JOB_H
#define DAEMON_JOBS_JOB_H

#include "daemon/connections/buffer.h"
#include "daemon/connections/call.h"
#include "daemon/store/spool.h"
#include "kernels/table.h"
#include "scheduler/job_state.h"

struct device;

typedef struct job {
    server *server;
    user *user;
    Wire__Job *record;     /* all that is stored; view.h adds what depends on the moment */
    uint64_t submitted_ns; /* on the monotonic clock */
    TAILQ_ENTRY(job) link;

    /* Its stored arrays, or NULL. A submitted job's references are those of its rows too,
     * until it ends. */
    blob *inputs[MAX_INPUTS];
    blob *output;
    uint32_t watched; /* a bit for each input whose next change it will hear of */
    bool resident;    /* its named arrays, and others' results, are to be kept on its device */

    /* An attached job's. */
    call *client;
    buffer *ring;
    uint32_t unanswered; /* transfers that are with the client */

    claim claim;
    bool in_worker;
    uint32_t workers_killed;

    call_list waiters;
    bool unsaved; /* changed since the journal last took a copy */
    uint32_t saves_in_flight;
    TAILQ_ENTRY(job) journal_link;
} job;

typedef TAILQ_HEAD(job_list, job) job_list;

/* Checks an operation, and that some device could run it. `*plan` is the caller's to free. */
gpud_code job_plan(const server *daemon, const Wire__Operation *operation, Wire__Plan **plan,
                   plan_memory *needs, gpud_error *error);
/* Checks a request whose inputs are bound, and makes a job of it, with no id yet. It borrows the
 * ring if it needs one. */
gpud_code job_create(call *from, const Wire__JobRequest *request, bool attached, job **out,
                     gpud_error *error);
job *job_from_row(server *daemon, const Wire__Job *row);
/* For a job made from its row: works out what it needs of a device. */
gpud_code job_prepare_claim(job *self, gpud_error *error);
gpud_code job_check_user_limit(const job *self, gpud_error *error);
/* Books its result against its owner's quota. */
void job_create_output(job *self);
/* Releases its blobs too, unless they are to outlive this daemon. */
void job_destroy(job *self, bool keep_blobs);

bool input_is_stored(const Wire__Input *input);
/* Whether its result becomes a named array. */
bool job_names_result(const Wire__Job *record);
gpud_state job_state(const job *self);
/* NULL is none. */
void job_set_device(job *self, const struct device *where);
/* Replaces one of the record's strings. NULL is the empty string. */
void job_set_text(char **field, const char *text);

#endif
