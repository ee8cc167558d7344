/* gpud-worker-cpu and gpud-worker-cuda: the engine, on the backend that was linked in. */
#include "daemon/worker/engine.h"

int main(void) {
    return engine_main(&worker_backend);
}
