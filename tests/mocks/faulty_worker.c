/* A real worker on a real backend, which misbehaves when a job's first input has one of these
 * words in its name:
 *
 *     gate    waits while the file $GPUD_TEST_GATE exists
 *     unsaved waits likewise, but in the first copy after its kernel
 *     crash   dies, after any gate
 *     fault   hands the device a bad pointer, after any gate
 *     wrong   gives its first input as the result
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "daemon/worker/engine.h"
#include "daemon/worker/task.h"

static _Thread_local bool hold_next_copy;

static void wait_at_gate(void) {
    const char *gate = getenv("GPUD_TEST_GATE");
    while (gate != NULL && access(gate, F_OK) == 0) {
        usleep(1000);
    }
}

static gpud_code copy(backend_stream *stream, void *to, const void *from, uint64_t bytes,
                      gpud_error *error) {
    if (hold_next_copy) {
        hold_next_copy = false;
        wait_at_gate();
    }
    return worker_backend.copy(stream, to, from, bytes, error);
}

static gpud_code launch(backend_stream *stream, const op_plan *plan, op_chunk *chunk,
                        gpud_error *error) {
    char label[MAX_LABEL_BYTES + 1] = "";
    if (plan->input_count > 0 && !plan->needs_range) { /* a survey's plan is not inside its task */
        const Wire__Operation *operation = CONTAINER_OF(plan, task, plan)->start->operation;
        snprintf(label, sizeof label, "%.*s", BYTES_FOR_PRINTF(operation->inputs[0]->label));
    }
    if (strstr(label, "gate") != NULL) {
        wait_at_gate();
    }
    hold_next_copy = strstr(label, "unsaved") != NULL;
    if (strstr(label, "crash") != NULL) {
        raise(SIGUSR1); /* fatal, and neither a sanitizer nor a core file takes note */
    }
    if (strstr(label, "fault") != NULL) {
        op_chunk bad = *chunk;
        bad.inputs[0] = NULL;
        return worker_backend.launch(stream, plan, &bad, error);
    }
    if (strstr(label, "wrong") != NULL) {
        return worker_backend.copy(stream, chunk->output, chunk->inputs[0],
                                   formula_extent(&plan->formula, chunk->box.shape).outer *
                                       gpud_dtype_size(plan->output.dtype),
                                   error);
    }
    return worker_backend.launch(stream, plan, chunk, error);
}

int main(void) {
    backend faulty = worker_backend;
    faulty.launch = launch;
    faulty.copy = copy;
    return engine_main(&faulty);
}
