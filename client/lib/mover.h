/* Serves the daemon's transfers for one request: a few threads that copy between arrays and the
 * ring, so that several reads and a write are under way at once. */
#ifndef CLIENT_LIB_MOVER_H
#define CLIENT_LIB_MOVER_H

#include <pthread.h>
#include <sys/queue.h>

#include "client/lib/arrays/storage.h"
#include "proto/message.h"

#define MOVER_THREADS 12

/* The arrays that a request's transfers refer to, by index. */
typedef struct cargo {
    const gpud_array *inputs[MAX_INPUTS];
    gpud_array *outputs[MAX_OUTPUTS];
    uint64_t bytes;     /* that will go through the ring; 0 if it needs none */
    gpud_error failure; /* the first transfer that failed on this side */
} cargo;

typedef struct move {
    Wire__Transfer transfer;
    gpud_error error;
    STAILQ_ENTRY(move) link;
} move;

typedef struct mover {
    const cargo *arrays;
    char *ring;
    uint64_t ring_bytes;
    int doorbell; /* an eventfd, borrowed, that is written when a move is done */
    pthread_t threads[MOVER_THREADS];
    size_t thread_count;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t work;
    STAILQ_HEAD(, move) waiting, done;
    size_t unfinished;
    bool stopping;
} mover;

void mover_init(mover *self, const cargo *arrays, char *ring, uint64_t ring_bytes, int doorbell);
/* Waits for the moves under way, and forgets all others. It may be used again afterwards. */
void mover_drain(mover *self);

gpud_code mover_add(mover *self, const Wire__Transfer *transfer, gpud_error *error);
/* A finished move, which is the caller's to free, or NULL. */
move *mover_take_done(mover *self);

#endif
