/* A real worker on a real backend, which misbehaves when a job's first input has one of these
 * words in its name:
 *
 *     gate    waits while the file $GPUD_TEST_GATE exists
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

static gpud_code launch(backend_stream *stream, const op_plan *plan, op_chunk *chunk,
                        gpud_error *error) {
    char label[MAX_LABEL_BYTES + 1] = "";
    if (plan->input_count > 0 && !plan->needs_range) { /* a survey's plan is not inside its task */
        const Wire__Operation *operation = CONTAINER_OF(plan, task, plan)->start->operation;
        snprintf(label, sizeof label, "%.*s", BYTES_FOR_PRINTF(operation->inputs[0]->label));
    }
    const char *gate = getenv("GPUD_TEST_GATE");
    while (strstr(label, "gate") != NULL && gate != NULL && access(gate, F_OK) == 0) {
        usleep(1000);
    }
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
    return engine_main(&faulty);
}
