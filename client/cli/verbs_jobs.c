/* The verbs that list jobs, or act on several: status, wait, queue, history and cancel. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/cli/job_display.h"
#include "client/cli/verbs.h"

#define RECENT_JOBS "10"
#define TERMINAL_HISTORY "50"

typedef struct job_filter {
    const char *options[11];
} job_filter;

static job_filter read_filter(const session *self, const char *mine, const char *limit) {
    const char *given_mine = session_option(self, OPTION_MINE);
    const char *given_limit = session_option(self, OPTION_LIMIT);
    return (job_filter){
        {"mine", given_mine != NULL ? given_mine : mine, "user", session_option(self, OPTION_USER),
         "name", session_option(self, OPTION_NAME), "state", session_option(self, OPTION_STATE),
         "limit", given_limit != NULL ? given_limit : limit, NULL}};
}

gpud_code verb_queue(session *self, gpud_error *error) {
    listing list = listing_make(self->json ? LISTING_JSON : LISTING_QUEUE);
    job_filter filter = read_filter(self, NULL, NULL);
    gpud_code code = gpud_list_queue(self->client, filter.options, listing_add, &list, error);
    listing_finish(&list, code != GPUD_OK);
    return code;
}

gpud_code verb_history(session *self, gpud_error *error) {
    bool cut = !self->json && isatty(STDOUT_FILENO) && session_option(self, OPTION_LIMIT) == NULL;
    listing list = listing_make(self->json ? LISTING_JSON : LISTING_HISTORY);
    job_filter filter = read_filter(self, NULL, cut ? TERMINAL_HISTORY : NULL);
    gpud_code code = gpud_list_history(self->client, filter.options, listing_add, &list, error);
    listing_finish(&list, code != GPUD_OK);
    if (cut && list.count == strtoul(TERMINAL_HISTORY, NULL, 10)) {
        session_say(self, "these are the newest " TERMINAL_HISTORY "; --limit N shows more");
    }
    return code;
}

typedef struct id_list {
    uint64_t *ids;
    size_t count, capacity;
    bool incomplete;
} id_list;

static void collect_id(const gpud_job *job, const gpud_error *error, void *context) {
    (void)error;
    id_list *list = context;
    if (list->count == list->capacity) {
        size_t capacity = (2 * list->capacity) + 64;
        uint64_t *ids = reallocarray(list->ids, capacity, sizeof *ids);
        if (ids == NULL) {
            list->incomplete = true;
            return;
        }
        list->ids = ids;
        list->capacity = capacity;
    }
    list->ids[list->count++] = job->id;
}

/* The queue is read first, so that a job that ends in between is seen twice rather than never. */
static gpud_code list_own_jobs(session *self, id_list *own, listing *list, gpud_error *error) {
    TRY(gpud_list_queue(self->client, read_filter(self, "yes", NULL).options, collect_id, own,
                        error));
    TRY(gpud_list_history(self->client, read_filter(self, "yes", RECENT_JOBS).options, collect_id,
                          own, error));
    if (own->count > 0) {
        qsort(own->ids, own->count, sizeof *own->ids, compare_u64);
    }
    for (size_t i = 0; i < own->count; i++) {
        gpud_job *job = NULL;
        if (i == 0 || own->ids[i] != own->ids[i - 1]) {
            TRY(gpud_status(self->client, own->ids[i], &job, error));
            listing_add(job, NULL, list);
            gpud_job_free(job);
        }
    }
    return own->incomplete ? fail_no_memory(error) : GPUD_OK;
}

/* With --json, one id gives an object and several give a list. */
static void print_json(const session *self, json_list *list, const gpud_job *job) {
    if (self->operand_count == 1) {
        json_print(json_of_job(job));
    } else {
        json_list_add(list, json_of_job(job));
    }
}

static void finish_json(const session *self, const json_list *list) {
    if (self->json && self->operand_count != 1) {
        json_list_finish(list);
    }
}

static gpud_code show_each(session *self, const uint64_t *ids, gpud_error *error) {
    json_list list = {0};
    gpud_code code = GPUD_OK;
    for (size_t i = 0, shown = 0; i < self->operand_count && code == GPUD_OK; i++) {
        gpud_job *job = NULL;
        code = gpud_status(self->client, ids[i], &job, error);
        if (code == GPUD_NOT_FOUND) {
            session_report(self, error);
            code = GPUD_OK;
        } else if (code == GPUD_OK && self->json) {
            print_json(self, &list, job);
        } else if (code == GPUD_OK) {
            fputs(shown++ > 0 ? "\n" : "", stdout);
            job_print_details(job);
        }
        gpud_job_free(job);
    }
    finish_json(self, &list);
    return code;
}

typedef gpud_code ids_verb(session *self, const uint64_t *ids, gpud_error *error);

static gpud_code with_ids(ids_verb *function, session *self, gpud_error *error) {
    uint64_t *ids = NULL;
    gpud_code code = session_job_ids(self, &ids, error);
    code = code == GPUD_OK ? function(self, ids, error) : code;
    free(ids);
    return code;
}

gpud_code verb_status(session *self, gpud_error *error) {
    if (self->operand_count > 0) {
        return with_ids(show_each, self, error);
    }
    id_list own = {0};
    listing list = listing_make(self->json ? LISTING_JSON : LISTING_QUEUE);
    gpud_code code = list_own_jobs(self, &own, &list, error);
    listing_finish(&list, code != GPUD_OK);
    free(own.ids);
    return code;
}

/* A slip in the last id should show now, not after hours spent waiting for the first. */
static gpud_code check_all_exist(session *self, const uint64_t *ids, gpud_error *error) {
    for (size_t i = 0, blocked = 0; i < self->operand_count; i++) {
        gpud_job *job = NULL;
        TRY(gpud_status(self->client, ids[i], &job, error));
        if (job->blocked && blocked++ == 0) {
            session_say(self, "job %" PRIu64 " is waiting: %s", job->id, job->reason);
        }
        gpud_job_free(job);
    }
    return GPUD_OK;
}

static gpud_code wait_for_each(session *self, const uint64_t *ids, gpud_error *error) {
    TRY(check_all_exist(self, ids, error));
    json_list list = {0};
    gpud_code code = GPUD_OK;
    for (size_t i = 0; i < self->operand_count && code == GPUD_OK; i++) {
        gpud_job *job = NULL;
        code = gpud_wait(self->client, ids[i], &job, error);
        if (code == GPUD_OK && self->json) {
            print_json(self, &list, job);
        }
        if (code == GPUD_OK && gpud_job_check(job, error) != GPUD_OK) {
            session_report(self, error);
        }
        gpud_job_free(job);
    }
    finish_json(self, &list);
    return code;
}

gpud_code verb_wait(session *self, gpud_error *error) {
    return with_ids(wait_for_each, self, error);
}

typedef struct cancellation {
    session *session;
    json_list list;
} cancellation;

static void report_cancelled(const gpud_job *job, const gpud_error *error, void *context) {
    cancellation *state = context;
    session *self = state->session;
    if (job == NULL) {
        session_report(self, error);
    } else if (self->json) {
        print_json(self, &state->list, job);
    } else if (job->state != GPUD_CANCELLED && self->operand_count > 0) {
        session_say(self, "job %" PRIu64 " had already ended as %s", job->id,
                    gpud_state_name(job->state));
    }
}

static gpud_code choose_victims(session *self, id_list *victims, gpud_error *error) {
    const char *user = session_option(self, OPTION_USER);
    const char *name = session_option(self, OPTION_NAME);
    bool filtered = user != NULL || name != NULL || session_option(self, OPTION_MINE) != NULL ||
                    session_option(self, OPTION_STATE) != NULL;
    if (filtered == (self->operand_count > 0)) {
        return fail(
            error, GPUD_INVALID,
            "cancel takes either ids, or options such as --mine; see 'gpuctl cancel --help'");
    }
    if (!filtered) {
        victims->count = self->operand_count;
        return session_job_ids(self, &victims->ids, error);
    }
    job_filter filter = read_filter(self, user == NULL ? "yes" : NULL, NULL);
    TRY(gpud_list_queue(self->client, filter.options, collect_id, victims, error));
    /* The last in the queue go first, so that they do not start as the running ones end. */
    for (size_t i = 0; i < victims->count / 2; i++) {
        uint64_t early = victims->ids[i];
        victims->ids[i] = victims->ids[victims->count - 1 - i];
        victims->ids[victims->count - 1 - i] = early;
    }
    return victims->incomplete ? fail_no_memory(error) : GPUD_OK;
}

gpud_code verb_cancel(session *self, gpud_error *error) {
    id_list victims = {0};
    cancellation state = {.session = self};
    gpud_code code = choose_victims(self, &victims, error);
    if (code == GPUD_OK) {
        code =
            gpud_cancel(self->client, victims.ids, victims.count, report_cancelled, &state, error);
        finish_json(self, &state.list);
    }
    free(victims.ids);
    return code;
}
