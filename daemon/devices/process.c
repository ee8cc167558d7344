/* A process is gone only when it has both exited and closed its socket, whichever comes first:
 * its last notices may still be unread at its exit, and until its exit it may still be writing to
 * a ring or a blob. */
#include "daemon/devices/process.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "daemon/connections/peer.h"
#include "daemon/memory.h"
#include "daemon/server.h"
#include "proto/files.h"
#include "proto/units.h"

#define EXIT_GRACE_MS 10000

struct process {
    uv_process_t child;
    peer peer;
    uv_timer_t watchdog;
    const process_handlers *handlers;
    void *context;
    int open_handles;
    bool silent; /* since the watchdog last looked */
    bool stopping, exited;
    process_end end;
};

static void release_handle(process *self) {
    if (--self->open_handles == 0) {
        free(self);
    }
}

static void on_handle_closed(uv_handle_t *handle) {
    release_handle(handle->data);
}

static void on_peer_closed(peer *closed) {
    release_handle(CONTAINER_OF(closed, process, peer));
}

static void close_handles(process *self) {
    peer_close(&self->peer);
    uv_close((uv_handle_t *)&self->child, on_handle_closed);
    uv_close((uv_handle_t *)&self->watchdog, on_handle_closed);
}

static void finish_if_gone(process *self) {
    if (self->exited && self->peer.closing) {
        close_handles(self);
        self->handlers->on_gone(self->context, &self->end);
    }
}

/* The first explanation is the best one. */
static gpud_error *explanation(process *self) {
    return self->end.why.code == GPUD_OK ? &self->end.why : NULL;
}

static void kill_now(process *self) {
    if (!self->exited) {
        kill(-self->child.pid, SIGKILL);
    }
    peer_close(&self->peer);
    finish_if_gone(self);
}

static void on_watchdog(uv_timer_t *timer) {
    process *self = timer->data;
    if (self->silent || self->stopping) {
        error_set(explanation(self), GPUD_DEVICE, "it did not answer for %s",
                  format_duration(uv_timer_get_repeat(timer) * NS_PER_MS).text);
        uv_timer_stop(timer);
        kill_now(self);
        return;
    }
    Wire__Empty empty = WIRE__EMPTY__INIT;
    self->silent = true;
    process_send(self, ORDER_WITH(PING, ping, &empty), -1);
}

void process_stop(process *self) {
    if (!self->stopping) {
        self->stopping = true;
        if (!self->peer.closing) {
            shutdown(self->peer.channel.socket, SHUT_WR);
        }
        uv_timer_start(&self->watchdog, on_watchdog, EXIT_GRACE_MS, EXIT_GRACE_MS);
    }
}

static void on_child_exit(uv_process_t *child, int64_t status, int signal_number) {
    process *self = child->data;
    self->exited = true;
    self->end.killed_from_outside =
        explanation(self) != NULL && (signal_number == SIGKILL || signal_number == SIGTERM);
    if (signal_number != 0) {
        error_set(explanation(self), GPUD_DEVICE, "signal %d (%s)", signal_number,
                  strsignal(signal_number));
    } else {
        error_set(explanation(self), GPUD_DEVICE, "exit code %d", (int)status);
    }
    process_stop(self);
    finish_if_gone(self);
}

static void on_lost(peer *lost, const gpud_error *why) {
    (void)why;
    process *self = CONTAINER_OF(lost, process, peer);
    peer_close(lost);
    process_stop(self);
    finish_if_gone(self);
}

static const char *release_in(const Worker__Notice *notice) {
    if (notice->body_case == WORKER__NOTICE__BODY_READY) {
        return notice->ready->release;
    }
    return notice->body_case == WORKER__NOTICE__BODY_FOUND ? notice->found->release : GPUD_RELEASE;
}

static void on_frame(peer *from, frame received) {
    process *self = CONTAINER_OF(from, process, peer);
    file_close(&received.fd);
    self->silent = false;
    Worker__Notice *notice =
        message_unpack(&worker__notice__descriptor, received.body, received.length);
    if (notice == NULL || strcmp(release_in(notice), GPUD_RELEASE) != 0) {
        error_set(explanation(self), GPUD_UNSUPPORTED,
                  "it is from another release than this daemon; restart gpud");
        kill_now(self);
    } else if (notice->body_case == WORKER__NOTICE__BODY_BROKEN) {
        error_from_wire(notice->broken, explanation(self));
    } else {
        self->handlers->on_notice(self->context, notice);
    }
    message_free(notice);
}

static const peer_handlers peer_events = {on_frame, on_lost, on_peer_closed, MAX_FRAME_BYTES,
                                          SIZE_MAX};

/* The daemon's environment, with `setting` in place of any other value of its variable. */
static char **environment_with(char *setting) {
    size_t count = 0;
    while (environ[count] != NULL) {
        count++;
    }
    char **list = NEW_ARRAY(char *, count + 1);
    size_t used = 0;
    list[used++] = setting;
    for (size_t i = 0; i < count; i++) {
        if (strncmp(environ[i], setting, strcspn(setting, "=") + 1) != 0) {
            list[used++] = environ[i];
        }
    }
    return list;
}

static int spawn(process *self, uv_loop_t *loop, char *path, const char *gpu, int socket) {
    char visible[96];
    snprintf(visible, sizeof visible, "CUDA_VISIBLE_DEVICES=%s", gpu != NULL ? gpu : "");
    uv_stdio_container_t descriptors[] = {
        {.flags = UV_IGNORE},
        {.flags = UV_INHERIT_FD, .data.fd = STDERR_FILENO},
        {.flags = UV_INHERIT_FD, .data.fd = STDERR_FILENO},
        {.flags = UV_INHERIT_FD, .data.fd = socket},
    };
    uv_process_options_t options = {
        .exit_cb = on_child_exit,
        .file = path,
        .args = (char *[]){path, NULL},
        .env = gpu != NULL ? environment_with(visible) : NULL,
        .flags = UV_PROCESS_DETACHED, /* a Ctrl-C meant for the daemon must not reach it */
        .stdio_count = COUNT_OF(descriptors),
        .stdio = descriptors,
    };
    int result = uv_spawn(loop, &self->child, &options);
    free((void *)options.env);
    return result;
}

gpud_code process_start(server *daemon, const char *backend, const char *gpu,
                        const process_handlers *handlers, void *context, process **out,
                        gpud_error *error) {
    char path[PATH_MAX];
    int pair[2];
    TRY(path_format(path, error, "%s/gpud-worker-%s", daemon->config->worker_dir, backend));
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0) {
        return fail_errno(error, "cannot make a socket for a worker");
    }
    process *self = NEW(process);
    gpud_code code = peer_open(&self->peer, daemon->loop, pair[0], &peer_events, error);
    if (code != GPUD_OK) {
        close(pair[0]);
        close(pair[1]);
        free(self);
        return code;
    }
    self->handlers = handlers;
    self->context = context;
    self->open_handles = 3;
    self->silent = true;
    server_init_timer(daemon, &self->watchdog, self);
    int result = spawn(self, daemon->loop, path, gpu, pair[1]);
    self->child.data = self;
    close(pair[1]);
    if (result != 0) {
        close_handles(self);
        return fail(error, GPUD_DEVICE, "cannot run %s: %s", path, uv_strerror(result));
    }
    uint64_t patience = daemon->config->worker_timeout_ms;
    uv_timer_start(&self->watchdog, on_watchdog, patience, patience);
    *out = self;
    return GPUD_OK;
}

int process_id(const process *self) {
    return self->child.pid;
}

void process_send(process *self, Worker__Order order, int fd) {
    if (!self->stopping) {
        peer_send(&self->peer, &order.base, fd);
    }
}
