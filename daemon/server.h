/* The daemon: all of its state, and its life from recovery to a clean stop. Everything here
 * belongs to the event loop's thread. */
#ifndef DAEMON_SERVER_H
#define DAEMON_SERVER_H

#include <uv.h>

#include "daemon/config.h"
#include "daemon/connections/listener.h"
#include "daemon/devices/device.h"
#include "daemon/devices/discovery.h"
#include "daemon/jobs/ids.h"
#include "daemon/jobs/journal.h"
#include "daemon/jobs/retention.h"

struct server {
    uv_loop_t *loop;
    const config *config;
    bool serving, stopping;
    uv_signal_t signals[3];
    uv_timer_t idle_exit;
    uv_idle_t spinner;
    uint64_t spin_until;

    database *db;
    store *store;
    spool spool;
    retention retention;

    id_map users;
    listener listener;
    TAILQ_HEAD(, connection) connections;
    uint64_t buffers_made;

    job_list jobs; /* in order of id */
    id_map jobs_by_id;
    job_ids ids;
    journal journal;

    scheduler scheduler;
    uv_prepare_t placing;
    device devices[SCHEDULER_MAX_DEVICES];
    discovery discovery;
};

/* Serves on `socket_fd` until told to stop. `on_open`, unless NULL, is called once the state has
 * been recovered; after that only the log reports problems. */
gpud_code server_run(const config *settings, int socket_fd, void (*on_open)(void),
                     gpud_error *error);

void server_begin_serving(server *daemon);
/* Call on a request: another, or a small job's end, is likely to follow at once. */
void server_stay_awake(server *daemon);
/* Call when a connection or a job has gone: the time to `idle-exit` counts from the last. */
void server_note_activity(server *daemon);
/* A timer that does not keep the daemon from stopping. */
void server_init_timer(server *daemon, uv_timer_t *timer, void *data);

#endif
