/* A lane is a thread with a stream and a part of the job's window. It takes one item at a time
 * through all its steps; the overlap of reads, copies, kernels and writes comes from having
 * several. */
#ifndef DAEMON_WORKER_LANES_H
#define DAEMON_WORKER_LANES_H

#include "daemon/worker/task.h"

/* Up to here, a kernel that reads host memory in place beats the copies. */
#define IN_PLACE_BYTES (256 * KIB)
/* Below this, an item's messages and launches cost more than its overlap gains. */
#define LEAST_ITEM_BYTES (512 * KIB)
#define WANTED_LANES 4

/* What a slot keeps warm from one job to the next. Each part is made on first use. */
typedef struct workbench {
    backend_stream *streams[MAX_LANES];
    window small, large; /* for jobs that bring no ring */
} workbench;

workbench workbench_make(void);
void workbench_destroy(workbench *self, const backend *device);
gpud_code workbench_stream(workbench *self, const backend *device, uint32_t index,
                           backend_stream **stream, gpud_error *error);
/* The job's ring, or else the slot's own memory, for a job that could use `bytes` of it. */
gpud_code workbench_window(workbench *self, const task *job, uint64_t bytes, window **out,
                           gpud_error *error);

typedef enum phase {
    PHASE_COPY_IN,
    PHASE_KERNEL,
    PHASE_COPY_OUT,
    PHASE_TOTAL, /* the pass, by the wall; the others are summed over items, which overlap */
    PHASE_COUNT,
} phase;

typedef struct pass_report {
    uint64_t nanoseconds[PHASE_COUNT];
    uint32_t lanes;
    uint64_t chunks;
} pass_report;

typedef struct lane {
    struct crew *crew;
    uint32_t index;
    backend_stream *stream;
    char *host, *alias;          /* its part of the window */
    char *memory;                /* as much on the device, if the crew asked */
    byte_range held[MAX_INPUTS]; /* for the work's own use */
    uint64_t nanoseconds[PHASE_COUNT];
    uint64_t item;
    gpud_error error;
    pthread_t thread;
} lane;

typedef struct crew {
    task *job;
    workbench *bench;
    const window *window;
    uint64_t items, item_bytes;
    uint64_t room; /* for all lanes together */
    bool needs_memory;
    gpud_code (*work)(lane *self); /* on `item`; fills in the lane's error */
    void *context;
    _Atomic uint64_t next_item;
} crew;

/* Adds to `report`, even on failure. Of several failures, it gives the earliest item's. */
gpud_code crew_run(crew *self, pass_report *report, gpud_error *error);

/* Waits for the stream, whatever became of `queued`, since its work uses the caller's memory. Then
 * adds the times of the phases from `first` to `last`, whose marks must have been set. */
gpud_code stream_conclude(const backend *device, backend_stream *stream, gpud_code queued,
                          phase first, phase last, uint64_t *nanoseconds, gpud_error *error);

#endif
