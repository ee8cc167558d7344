/* Turns frames into calls. A request that cannot be decoded ends the connection; one that is
 * merely wrong gets an error, and the connection goes on. */
#include "daemon/connections/connection.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "daemon/connections/buffer.h"
#include "daemon/connections/call.h"
#include "daemon/memory.h"
#include "daemon/server.h"
#include "daemon/verbs/verbs.h"

#define MAX_UNREAD_REPLY_BYTES (4 * MIB)

void connection_close(connection *self, const gpud_error *why) {
    if (self->peer.closing) {
        return;
    }
    if (why != NULL) {
        Wire__Error wire = error_to_wire(why);
        Wire__Reply reply = REPLY_WITH(ERROR, error, &wire);
        peer_send(&self->peer, &reply.base, -1);
    }
    int unread = 0;
    channel *link = &self->peer.channel;
    shutdown(link->socket, SHUT_RD);
    if (ioctl(link->socket, FIONREAD, &unread) == 0 && unread == 0 &&
        link->incoming_fd_count == 0) {
        link->discard = close;
    }
    peer_close(&self->peer);
    while (!TAILQ_EMPTY(&self->calls)) {
        call_abandon(TAILQ_FIRST(&self->calls));
    }
    for (size_t i = 0; i < MAX_BUFFERS_PER_CONNECTION; i++) {
        buffer_detach(&self->buffers[i]);
    }
    self->user->connections--;
    TAILQ_REMOVE(&self->server->connections, self, link);
    server_note_activity(self->server);
}

static void *close_on_thread(void *fd) {
    close(*(int *)fd);
    free(fd);
    return NULL;
}

/* Closing what a client sent can block for as long as it likes: a socket may linger, and so may one
 * that is still unread inside the connection's own. */
static int discard(int fd) {
    pthread_t thread = 0;
    int *copy = NEW(int);
    *copy = fd;
    if (fcntl(fd, F_GET_SEALS) < 0 && pthread_create(&thread, NULL, close_on_thread, copy) == 0) {
        return pthread_detach(thread);
    }
    close_on_thread(copy);
    return 0;
}

static void on_frame(peer *from, frame received) {
    connection *self = CONTAINER_OF(from, connection, peer);
    Wire__Request *request =
        message_unpack(&wire__request__descriptor, received.body, received.length);
    if (request == NULL) {
        connection_close(self, &(gpud_error){GPUD_PROTOCOL, "the request cannot be decoded"});
    } else if (request->body_case == WIRE__REQUEST__BODY_TRANSFER_DONE) {
        call_take_transfer_done(self, request->tag, request->transfer_done);
        message_free(request);
    } else {
        server_stay_awake(self->server);
        verbs_handle(call_create(self, request, received.length), &received.fd);
    }
    if (received.fd >= 0) {
        discard(received.fd);
    }
}

static void on_lost(peer *from, const gpud_error *why) {
    connection_close(CONTAINER_OF(from, connection, peer),
                     why->code == GPUD_UNREACHABLE ? NULL : why);
}

static void on_closed(peer *from) {
    free(CONTAINER_OF(from, connection, peer));
}

static const peer_handlers handlers = {on_frame, on_lost, on_closed, MAX_REQUEST_BYTES,
                                       MAX_UNREAD_REPLY_BYTES};

static bool has_supplementary_group(int socket, gid_t wanted) {
    socklen_t size = 0;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, &(gid_t){0}, &size) == 0 || errno != ERANGE) {
        return false;
    }
    gid_t *groups = NEW_ARRAY(gid_t, size / sizeof(gid_t));
    bool found = false;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, groups, &size) == 0) {
        for (size_t i = 0; i < size / sizeof(gid_t); i++) {
            found = found || groups[i] == wanted;
        }
    }
    free(groups);
    return found;
}

static bool is_admin(const config *settings, int socket, struct ucred who) {
    gid_t group = settings->admin_group;
    return who.uid == 0 || who.uid == geteuid() ||
           (group != NO_GROUP && (who.gid == group || has_supplementary_group(socket, group)));
}

void connection_accept(server *daemon, int socket) {
    struct ucred who;
    socklen_t size = sizeof who;
    connection *self = NEW(connection);
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &who, &size) != 0 ||
        peer_open(&self->peer, daemon->loop, socket, &handlers, NULL) != GPUD_OK) {
        close(socket);
        free(self);
        return;
    }
    self->peer.channel.discard = discard;
    self->server = daemon;
    self->user = users_get(&daemon->users, who.uid);
    self->admin = is_admin(daemon->config, socket, who);
    TAILQ_INIT(&self->calls);
    TAILQ_INSERT_TAIL(&daemon->connections, self, link);
    gpud_error error;
    if (++self->user->connections > daemon->config->connections_per_user) {
        error_set(&error, GPUD_LIMIT,
                  "you already have %" PRIu64 " connections to the daemon (its "
                  "connections-per-user); close some",
                  daemon->config->connections_per_user);
        connection_close(self, &error);
    } else if (user_check_descriptors(self->user, 0, &error) != GPUD_OK) {
        connection_close(self, &error);
    }
}
