/* The life of a job, as one table that serves live running and recovery alike. */
#ifndef SCHEDULER_JOB_STATE_H
#define SCHEDULER_JOB_STATE_H

#include <stdbool.h>

#include "proto/gpud_types.h"

typedef enum job_event {
    JOB_START,
    JOB_SUCCEED,
    JOB_FAIL,
    JOB_RUN_OUT_OF_MEMORY,
    JOB_CANCEL,
    JOB_INTERRUPT, /* its worker or daemon went away, and it can run again */
    JOB_EVENT_COUNT,
} job_event;

/* The state after `event`, or GPUD_STATE_NONE if the event does not apply in `state`. */
gpud_state job_state_after(gpud_state state, job_event event);
bool job_state_is_final(gpud_state state);

#endif
