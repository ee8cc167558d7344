/* The handlers of the protocol's requests. Each owns its call, and reads the same way: validate,
 * look up, authorise, check the state, act. */
#ifndef DAEMON_VERBS_VERBS_H
#define DAEMON_VERBS_VERBS_H

#include "daemon/connections/call.h"

/* `*fd` came with the request, or is -1. It is set to -1 if it was kept. */
void verbs_handle(call *from, int *fd);

typedef void verb(call *from);

verb verb_hello, verb_plan, verb_submit, verb_put, verb_run;
verb verb_status, verb_wait, verb_cancel, verb_result, verb_remove_result;
verb verb_mark_fetched, verb_describe_array, verb_get, verb_remove_array, verb_list_arrays;
verb verb_list_jobs, verb_list_devices, verb_list_ops;

#endif
