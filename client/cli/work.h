/* The job that a submit or run command line describes. */
#ifndef CLIENT_CLI_WORK_H
#define CLIENT_CLI_WORK_H

#include "client/cli/session.h"
#include "proto/bounds.h"

typedef struct work {
    gpud_request *request;
    /* One for each word that names an input. A stored one has no array; a halved file has two. */
    size_t count;
    const char *paths[MAX_INPUTS];
    gpud_array *inputs[MAX_INPUTS];
} work;

/* Opens the inputs. Call work_clear whether or not it succeeds. */
gpud_code work_prepare(session *self, work *out, gpud_error *error);
/* For put: opens just that input, and makes no request. */
gpud_code work_open_one(session *self, const char *path, work *out, gpud_error *error);
void work_clear(work *self);

#endif
