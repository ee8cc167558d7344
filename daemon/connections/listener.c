/* Binds and accepts. */
#include "daemon/connections/listener.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/connections/connection.h"
#include "daemon/log.h"
#include "daemon/server.h"
#include "proto/files.h"
#include "proto/places.h"

#define SOCKET_TYPE (SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC)
#define ACCEPTS_PER_TURN 32
#define RETRY_MS 200

static gpud_code remove_stale_socket(const char *path, gpud_error *error) {
    struct stat status;
    if (lstat(path, &status) != 0) {
        return GPUD_OK;
    }
    if (!S_ISSOCK(status.st_mode)) {
        return fail(error, GPUD_INVALID, "%s exists and is not a socket; choose another --socket",
                    path);
    }
    int probe = socket(AF_UNIX, SOCKET_TYPE, 0);
    bool dead = probe >= 0 && socket_connect(probe, path) != 0 && errno == ECONNREFUSED;
    file_close(&probe);
    if (!dead) {
        return fail(error, GPUD_DENIED,
                    "another daemon is listening on %s; stop it, or choose another --socket", path);
    }
    return unlink(path) == 0 ? GPUD_OK : fail_errno(error, "cannot replace %s", path);
}

gpud_code listener_bind(const char *path, int *socket_fd, gpud_error *error) {
    char folder[PATH_MAX];
    path_split(path, folder);
    TRY(folder_make(folder, 0755, error));
    TRY(remove_stale_socket(path, error));
    *socket_fd = socket(AF_UNIX, SOCKET_TYPE, 0);
    mode_t mask = umask(0111);
    bool listening =
        *socket_fd >= 0 && socket_bind(*socket_fd, path) == 0 && listen(*socket_fd, SOMAXCONN) == 0;
    umask(mask);
    return listening ? GPUD_OK : fail_errno(error, "cannot listen on %s", path);
}

static void on_retry(uv_timer_t *timer) {
    listener_start(timer->data);
}

static void on_readable(uv_poll_t *poll, int status, int events) {
    (void)status;
    (void)events;
    server *daemon = poll->data;
    uv_os_fd_t listening = -1;
    uv_fileno((uv_handle_t *)poll, &listening);
    for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
        int accepted = accept4(listening, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (accepted >= 0) {
            connection_accept(daemon, accepted);
        } else if (errno == EAGAIN) {
            return;
        } else if (errno != EINTR && errno != ECONNABORTED) {
            /* Out of descriptors, most likely. The socket stays readable, so look away. */
            gpud_error error;
            error_set_system(&error, errno, "cannot accept a connection");
            log_line("%s", error.message);
            uv_poll_stop(poll);
            uv_timer_start(&daemon->listener.retry, on_retry, RETRY_MS, 0);
            return;
        }
    }
}

void listener_init(server *daemon, int socket_fd) {
    uv_poll_init(daemon->loop, &daemon->listener.poll, socket_fd);
    daemon->listener.poll.data = daemon;
    server_init_timer(daemon, &daemon->listener.retry, daemon);
}

void listener_start(server *daemon) {
    uv_poll_start(&daemon->listener.poll, UV_READABLE, on_readable);
}

void listener_stop(server *daemon) {
    uv_poll_stop(&daemon->listener.poll);
    uv_timer_stop(&daemon->listener.retry);
}
