/* To stop, the daemon closes its connections and workers and lets the loop run dry. Submitted jobs
 * that were running go back to the queue, on disk, for the next daemon. */
#include "daemon/server.h"

#include <unistd.h>

#include "daemon/arrays/names.h"
#include "daemon/jobs/execution.h"
#include "daemon/jobs/recovery.h"
#include "daemon/log.h"
#include "daemon/memory.h"
#include "daemon/store/ballast.h"
#include "proto/files.h"
#include "proto/spin.h"

void server_init_timer(server *daemon, uv_timer_t *timer, void *data) {
    uv_timer_init(daemon->loop, timer);
    uv_unref((uv_handle_t *)timer);
    timer->data = data;
}

static void stop(server *daemon, const char *why) {
    if (daemon->stopping) {
        return;
    }
    log_line("stopping: %s", why);
    daemon->stopping = true;
    listener_stop(daemon);
    while (!TAILQ_EMPTY(&daemon->connections)) {
        connection_close(TAILQ_FIRST(&daemon->connections), NULL);
    }
    discovery_stop(daemon);
    devices_stop(daemon);
    uv_unref((uv_handle_t *)&daemon->signals[0]);
}

static void on_signal(uv_signal_t *handle, int number) {
    if (number == SIGHUP) {
        log_line("ignoring SIGHUP; restart gpud to apply a changed config");
    } else {
        stop(handle->data, strsignal(number));
    }
}

/* The first of these is what keeps the loop running. */
static void watch_signals(server *daemon) {
    static const int numbers[] = {SIGTERM, SIGINT, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        uv_signal_init(daemon->loop, &daemon->signals[i]);
        daemon->signals[i].data = daemon;
        uv_signal_start(&daemon->signals[i], on_signal, numbers[i]);
        if (i > 0) {
            uv_unref((uv_handle_t *)&daemon->signals[i]);
        }
    }
}

static void on_idle_exit(uv_timer_t *timer) {
    server *daemon = timer->data;
    if (TAILQ_EMPTY(&daemon->connections) && TAILQ_EMPTY(&daemon->jobs)) {
        stop(daemon, "idle");
    }
}

void server_note_activity(server *daemon) {
    if (daemon->config->idle_exit_ms > 0) {
        uv_timer_start(&daemon->idle_exit, on_idle_exit, daemon->config->idle_exit_ms, 0);
    }
}

static void on_spin(uv_idle_t *spinner) {
    if (!spin_goes_on(CONTAINER_OF(spinner, server, spinner)->spin_until)) {
        uv_idle_stop(spinner);
    }
}

void server_stay_awake(server *daemon) {
    daemon->spin_until = spin_deadline();
    uv_idle_start(&daemon->spinner, on_spin);
}

void server_begin_serving(server *daemon) {
    if (!daemon->serving) {
        daemon->serving = true;
        recovery_resume(daemon);
        listener_start(daemon);
        server_note_activity(daemon);
        log_line("gpud " GPUD_RELEASE " is listening on %s", daemon->config->socket);
    }
}

static gpud_code open_state(server *daemon, gpud_error *error) {
    static const spool_hooks hooks = {execution_stop_saving, residency_drop_blob};
    char path[PATH_MAX];
    uint64_t start = 0;
    TRY(path_format(path, error, "%s/spool", daemon->config->state_dir));
    TRY(spool_open(&daemon->spool, daemon->loop, path, &hooks, error));
    ballast_drop(daemon->spool.folder); /* the first sweep puts it back, if there is room */
    TRY(path_format(path, error, "%s/gpud.db", daemon->config->state_dir));
    TRY(database_open(path, &daemon->db, error));
    TRY(recovery_load(daemon, error));
    TRY(database_integer(
        daemon->db, "UPDATE counters SET value = value + 1 WHERE name = 'starts' RETURNING value",
        SQL_PLAIN, &start, error));
    spool_set_start(&daemon->spool, start);
    return ids_open(&daemon->ids, daemon->db, error);
}

static void serve(server *daemon, int socket_fd) {
    daemon->store = store_start(daemon->loop, daemon->db, daemon->spool.folder);
    server_init_timer(daemon, &daemon->idle_exit, daemon);
    uv_idle_init(daemon->loop, &daemon->spinner);
    listener_init(daemon, socket_fd);
    retention_start(daemon);
    discovery_start(daemon);
    uv_run(daemon->loop, UV_RUN_DEFAULT);

    journal_flush(daemon);
    uv_run(daemon->loop, UV_RUN_DEFAULT);
    store_stop(daemon->store);
    ids_close(&daemon->ids, daemon->db, NULL);
}

static void close_handle(uv_handle_t *handle, void *unused) {
    (void)unused;
    if (!uv_is_closing(handle)) {
        uv_close(handle, NULL);
    }
}

static void forget_job(void *value) {
    job_destroy(value, true);
}

static void forget_user(void *value) {
    names_forget(value);
    free(value);
}

gpud_code server_run(const config *settings, int socket_fd, void (*on_open)(void),
                     gpud_error *error) {
    uv_loop_t loop;
    int result = uv_loop_init(&loop);
    if (result != 0) {
        return fail(error, GPUD_IO, "cannot start the event loop: %s", uv_strerror(result));
    }
    server *daemon = NEW(server);
    daemon->loop = &loop;
    daemon->config = settings;
    daemon->spool.folder = -1;
    TAILQ_INIT(&daemon->connections);
    TAILQ_INIT(&daemon->jobs);
    scheduler_init(&daemon->scheduler);
    journal_init(daemon);
    execution_init(daemon);
    watch_signals(daemon);

    gpud_code code = open_state(daemon, error);
    if (code == GPUD_OK) {
        if (on_open != NULL) {
            on_open();
        }
        serve(daemon, socket_fd);
    }
    uv_walk(&loop, close_handle, NULL);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
    id_map_clear(&daemon->jobs_by_id, forget_job);
    spool_close(&daemon->spool);
    id_map_clear(&daemon->users, forget_user);
    database_close(daemon->db);
    free(daemon);
    return code;
}
