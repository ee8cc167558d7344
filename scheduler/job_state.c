/* A final state has no row: nothing that happens later changes how a job ended. */
#include "scheduler/job_state.h"

static const gpud_state transitions[GPUD_RUNNING + 1][JOB_EVENT_COUNT] = {
    [GPUD_PENDING] =
        {
            [JOB_START] = GPUD_RUNNING,
            [JOB_FAIL] = GPUD_FAILED,
            [JOB_CANCEL] = GPUD_CANCELLED,
            [JOB_INTERRUPT] = GPUD_PENDING,
        },
    [GPUD_RUNNING] =
        {
            [JOB_SUCCEED] = GPUD_COMPLETED,
            [JOB_FAIL] = GPUD_FAILED,
            [JOB_RUN_OUT_OF_MEMORY] = GPUD_OUT_OF_MEMORY,
            [JOB_CANCEL] = GPUD_CANCELLED,
            [JOB_INTERRUPT] = GPUD_PENDING,
        },
};

bool job_state_is_final(gpud_state state) {
    return state > GPUD_RUNNING;
}

gpud_state job_state_after(gpud_state state, job_event event) {
    return job_state_is_final(state) ? GPUD_STATE_NONE : transitions[state][event];
}
