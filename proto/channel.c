/* Keeps descriptors tied to their frames. The kernel ends a read after the bytes that carried a
 * descriptor, so one arrives with its frame's first byte, and never more than two are waiting. */
#include "proto/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proto/bounds.h"

enum {
    KIND_MESSAGE = 1,
    LEAST_READ = 16 << 10,
    KEPT_CAPACITY = 256 << 10,
};

typedef struct frame_header {
    uint32_t length;
    uint8_t kind;
    uint8_t fd_count;
    uint16_t zero;
} frame_header;

typedef struct outgoing_fd {
    TAILQ_ENTRY(outgoing_fd) link;
    uint64_t position; /* of its frame, counted from the first byte ever sent */
    int fd;
} outgoing_fd;

typedef union fd_control {
    struct cmsghdr align;
    char space[CMSG_SPACE(253 *
                          sizeof(int))]; /* the most, so that the kernel never closes one for us */
} fd_control;

static size_t queue_size(const byte_queue *queue) {
    return queue->end - queue->start;
}

static bool queue_make_room(byte_queue *queue, size_t room) {
    size_t size = queue_size(queue);
    if (size == 0 && queue->capacity > KEPT_CAPACITY) {
        free(queue->data);
        *queue = (byte_queue){0};
    }
    if (queue->start > 0 && (size == 0 || queue->capacity - queue->end < room)) {
        memmove(queue->data, queue->data + queue->start, size);
        queue->start = 0;
        queue->end = size;
    }
    if (queue->data == NULL || queue->capacity - queue->end < room) {
        size_t capacity = max_u64(2 * queue->capacity, queue->end + room);
        uint8_t *data = realloc(queue->data, capacity);
        if (data == NULL) {
            return false;
        }
        queue->data = data;
        queue->capacity = capacity;
    }
    return true;
}

void channel_open(channel *self, int socket, size_t frame_limit) {
    *self = (channel){.socket = socket, .frame_limit = frame_limit, .discard = close};
    TAILQ_INIT(&self->outgoing_fds);
}

static void drop_outgoing_fd(channel *self, outgoing_fd *entry) {
    TAILQ_REMOVE(&self->outgoing_fds, entry, link);
    close(entry->fd);
    free(entry);
}

void channel_close(channel *self) {
    for (outgoing_fd *entry = TAILQ_FIRST(&self->outgoing_fds), *next; entry != NULL;
         entry = next) {
        next = TAILQ_NEXT(entry, link);
        drop_outgoing_fd(self, entry);
    }
    for (size_t i = 0; i < self->incoming_fd_count; i++) {
        self->discard(self->incoming_fds[i]);
    }
    free(self->incoming.data);
    free(self->outgoing.data);
    if (self->socket >= 0) {
        self->discard(self->socket);
    }
    channel_open(self, -1, 0);
}

size_t channel_unsent(const channel *self) {
    return queue_size(&self->outgoing);
}

gpud_code channel_queue(channel *self, const ProtobufCMessage *message, int fd, gpud_error *error) {
    size_t length = protobuf_c_message_get_packed_size(message);
    if (length > MAX_FRAME_BYTES) {
        return fail(error, GPUD_LIMIT, "a message of %zu bytes is too long to send", length);
    }
    frame_header header = {.length = (uint32_t)length, .kind = KIND_MESSAGE, .fd_count = fd >= 0};
    if (!queue_make_room(&self->outgoing, sizeof header + length)) {
        return fail_no_memory(error);
    }
    if (fd >= 0) {
        outgoing_fd *entry = malloc(sizeof *entry);
        if (entry == NULL) {
            return fail_no_memory(error);
        }
        entry->position = self->bytes_sent + channel_unsent(self);
        entry->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
        if (entry->fd < 0) {
            gpud_code code = fail_errno(error, "cannot pass on a file descriptor");
            free(entry);
            return code;
        }
        TAILQ_INSERT_TAIL(&self->outgoing_fds, entry, link);
    }
    uint8_t *out = self->outgoing.data + self->outgoing.end;
    memcpy(out, &header, sizeof header);
    protobuf_c_message_pack(message, out + sizeof header);
    self->outgoing.end += sizeof header + length;
    return GPUD_OK;
}

static ssize_t send_bytes(int socket, struct iovec bytes, int fd) {
    fd_control control = {0};
    struct msghdr message = {.msg_iov = &bytes, .msg_iovlen = 1};
    if (fd >= 0) {
        message.msg_control = control.space;
        message.msg_controllen = CMSG_SPACE(sizeof fd);
        control.align = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(control.space + CMSG_LEN(0), &fd, sizeof fd);
    }
    return sendmsg(socket, &message, MSG_NOSIGNAL);
}

gpud_code channel_send(channel *self, gpud_error *error) {
    outgoing_fd *next = TAILQ_FIRST(&self->outgoing_fds);
    while (channel_unsent(self) > 0) {
        outgoing_fd *due = next != NULL && next->position == self->bytes_sent ? next : NULL;
        outgoing_fd *later = due != NULL ? TAILQ_NEXT(due, link) : next;
        struct iovec bytes = {
            .iov_base = self->outgoing.data + self->outgoing.start,
            .iov_len = later != NULL ? later->position - self->bytes_sent : channel_unsent(self),
        };
        ssize_t sent = send_bytes(self->socket, bytes, due != NULL ? due->fd : -1);
        if (sent < 0 && errno == EINTR) {
            continue;
        }
        if (sent < 0) {
            return errno == EAGAIN ? GPUD_OK
                                   : fail(error, GPUD_UNREACHABLE, "the connection was closed");
        }
        if (due != NULL) {
            drop_outgoing_fd(self, due);
        }
        next = later;
        self->outgoing.start += (size_t)sent;
        self->bytes_sent += (uint64_t)sent;
    }
    return GPUD_OK;
}

static gpud_code keep_fds(channel *self, const struct msghdr *message, gpud_error *error) {
    bool excess = message->msg_flags & MSG_CTRUNC;
    const struct cmsghdr *part = CMSG_FIRSTHDR(message);
    if (part != NULL && part->cmsg_level == SOL_SOCKET && part->cmsg_type == SCM_RIGHTS) {
        for (size_t i = 0; i < (part->cmsg_len - CMSG_LEN(0)) / sizeof(int); i++) {
            int fd = -1;
            memcpy(&fd, CMSG_DATA(part) + (i * sizeof fd), sizeof fd);
            if (i == 0 && self->incoming_fd_count < COUNT_OF(self->incoming_fds)) {
                self->incoming_fds[self->incoming_fd_count++] = fd;
            } else {
                self->discard(fd);
                excess = true;
            }
        }
    }
    return excess ? fail(error, GPUD_PROTOCOL, "too many file descriptors arrived") : GPUD_OK;
}

gpud_code channel_receive(channel *self, gpud_error *error) {
    byte_queue *queue = &self->incoming;
    if (!queue_make_room(queue, LEAST_READ)) {
        return fail_no_memory(error);
    }
    fd_control control;
    struct iovec bytes = {queue->data + queue->end, queue->capacity - queue->end};
    struct msghdr message = {.msg_iov = &bytes,
                             .msg_iovlen = 1,
                             .msg_control = control.space,
                             .msg_controllen = sizeof control.space};
    ssize_t got = recvmsg(self->socket, &message, MSG_CMSG_CLOEXEC);
    if (got < 0 && (errno == EAGAIN || errno == EINTR)) {
        return GPUD_OK;
    }
    if (got <= 0) {
        return fail(error, GPUD_UNREACHABLE, "the connection was closed");
    }
    queue->end += (size_t)got;
    return keep_fds(self, &message, error);
}

gpud_code channel_next(channel *self, frame *out, gpud_error *error) {
    byte_queue *queue = &self->incoming;
    frame_header header;
    *out = (frame){.fd = -1};
    if (queue_size(queue) == 0 && self->incoming_fd_count > 0) {
        return fail(error, GPUD_PROTOCOL, "a file descriptor arrived that no frame claims");
    }
    if (queue_size(queue) < sizeof header) {
        return GPUD_OK;
    }
    memcpy(&header, queue->data + queue->start, sizeof header);
    if (header.kind != KIND_MESSAGE || header.zero != 0 || header.fd_count > 1) {
        return fail(error, GPUD_PROTOCOL, "the other side does not speak gpud's protocol");
    }
    if (header.length > self->frame_limit) {
        return fail(error, GPUD_PROTOCOL, "a frame of %u bytes is over the limit of %zu",
                    header.length, self->frame_limit);
    }
    if (header.fd_count > self->incoming_fd_count) {
        return fail(error, GPUD_PROTOCOL, "a frame arrived without its file descriptor");
    }
    if (queue_size(queue) < sizeof header + header.length) {
        return GPUD_OK;
    }
    if (header.fd_count > 0) {
        out->fd = self->incoming_fds[0];
        self->incoming_fds[0] = self->incoming_fds[1];
        self->incoming_fd_count--;
    }
    out->body = queue->data + queue->start + sizeof header;
    out->length = header.length;
    queue->start += sizeof header + header.length;
    return GPUD_OK;
}
