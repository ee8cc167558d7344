/* gpuctl's verbs. One that fails as a whole returns the error; one that fails for some of its
 * operands reports each through the session and carries on. */
#ifndef CLIENT_CLI_VERBS_H
#define CLIENT_CLI_VERBS_H

#include "client/cli/session.h"

typedef gpud_code verb_function(session *self, gpud_error *error);

verb_function verb_submit, verb_run, verb_result;
verb_function verb_put, verb_get, verb_arrays, verb_remove;
verb_function verb_status, verb_wait, verb_cancel, verb_queue, verb_history;
verb_function verb_devices, verb_ops;

#endif
