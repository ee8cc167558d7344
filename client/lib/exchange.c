/* The one loop in which the library waits: for the socket, for the mover, or for an interruption.
 */
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

#include "client/lib/client.h"
#include "proto/files.h"
#include "proto/spin.h"

typedef struct exchange {
    gpud_client *client;
    cargo *arrays;
    mover mover;
    uint64_t moved;
    uint64_t spin_until;
    uint64_t first_tag;
    Wire__Reply **replies;
    size_t count, missing;
    bool cannot_send; /* the daemon may still have said why */
} exchange;

gpud_code reply_check(const Wire__Reply *reply, Wire__Reply__BodyCase expected, gpud_error *error) {
    if (reply->body_case == WIRE__REPLY__BODY_ERROR) {
        return error_never_ok(error_from_wire(reply->error, error));
    }
    return reply->body_case == expected
               ? GPUD_OK
               : fail(error, GPUD_PROTOCOL, "the daemon's reply does not fit the request");
}

/* Takes over `reply`. */
static gpud_code take_reply(exchange *self, Wire__Reply *reply, gpud_error *error) {
    uint64_t index = reply->tag - self->first_tag;
    gpud_code code = GPUD_OK;
    if (index >= self->count || self->replies[index] != NULL) {
        code = reply_check(reply, WIRE__REPLY__BODY__NOT_SET, error);
    } else if (reply->body_case == WIRE__REPLY__BODY_TRANSFER) {
        code = mover_add(&self->mover, reply->transfer, error);
    } else if (reply->body_case == WIRE__REPLY__BODY_STARTED) {
        mover_drain(&self->mover); /* an earlier attempt's moves must not land in this one's ring */
        self->moved = 0;
    } else if (reply->body_case == WIRE__REPLY__BODY_BLOCKED) {
        client_note(self->client, "job %" PRIu64 " is waiting: %s", reply->blocked->id,
                    reply->blocked->reason);
    } else {
        self->replies[index] = reply;
        self->missing--;
        return GPUD_OK;
    }
    message_free(reply);
    return code;
}

static gpud_code take_replies(exchange *self, gpud_error *error) {
    while (self->missing > 0) {
        frame next;
        TRY(channel_next(&self->client->channel, &next, error));
        if (next.body == NULL) {
            break;
        }
        file_close(&next.fd);
        Wire__Reply *reply = wire__reply__unpack(NULL, next.length, next.body);
        if (reply == NULL) {
            return fail(error, GPUD_PROTOCOL, "the daemon's reply cannot be decoded");
        }
        TRY(take_reply(self, reply, error));
    }
    return GPUD_OK;
}

static gpud_code answer(exchange *self, const move *finished, gpud_error *error) {
    const gpud_client *client = self->client;
    cargo *arrays = self->arrays;
    Wire__Error failure = error_to_wire(&finished->error);
    Wire__TransferDone done = WIRE__TRANSFER_DONE__INIT;
    done.id = finished->transfer.id;
    if (finished->error.code != GPUD_OK) {
        done.error = &failure;
        arrays->failure = arrays->failure.code == GPUD_OK ? finished->error : arrays->failure;
    }
    self->moved = min_u64(self->moved + finished->transfer.length, arrays->bytes);
    if (client->on_progress != NULL) {
        client->on_progress(self->moved, arrays->bytes, client->progress_context);
    }
    Wire__Request request = REQUEST_WITH(TRANSFER_DONE, transfer_done, &done);
    request.tag = self->first_tag;
    return channel_queue(&self->client->channel, &request.base, -1, error);
}

static gpud_code answer_moves(exchange *self, gpud_error *error) {
    eventfd_t count = 0;
    eventfd_read(self->client->doorbell, &count);
    gpud_code code = GPUD_OK;
    for (move *finished; code == GPUD_OK && (finished = mover_take_done(&self->mover)) != NULL;) {
        code = answer(self, finished, error);
        free(finished);
    }
    return code;
}

static gpud_code take_turn(exchange *self, gpud_error *error) {
    gpud_client *client = self->client;
    channel *link = &client->channel;
    self->cannot_send = self->cannot_send || channel_send(link, NULL) != GPUD_OK;
    bool unsent = !self->cannot_send && channel_unsent(link) > 0;
    struct pollfd watched[] = {
        {.fd = link->socket, .events = (short)(POLLIN | (unsent ? POLLOUT : 0))},
        {.fd = client->doorbell, .events = POLLIN},
        {.fd = client->interruption, .events = POLLIN},
    };
    bool spinning = !self->cannot_send && spin_goes_on(self->spin_until);
    int ready = poll(watched, COUNT_OF(watched), self->cannot_send || spinning ? 0 : -1);
    if (ready < 0) {
        return errno == EINTR ? GPUD_OK : fail_errno(error, "cannot wait for the daemon");
    }
    if (watched[2].revents != 0) {
        TRY(client_pause(client, 0, error));
    }
    if (watched[1].revents != 0) {
        TRY(answer_moves(self, error));
    }
    if (watched[0].revents & ~POLLOUT) {
        TRY(channel_receive(link, error));
        return take_replies(self, error);
    }
    return ready > 0 || spinning ? GPUD_OK
                                 : fail(error, GPUD_UNREACHABLE, "the connection was closed");
}

static gpud_code run(exchange *self, Wire__Request *requests, int fd, gpud_error *error) {
    channel *link = &self->client->channel;
    if (link->socket < 0) {
        return fail(error, GPUD_UNREACHABLE, "the connection was closed");
    }
    for (size_t i = 0; i < self->count; i++) {
        requests[i].tag = self->client->next_tag++;
        TRY(channel_queue(link, &requests[i].base, i == 0 ? fd : -1, error));
    }
    TRY(take_replies(self, error));
    while (self->missing > 0) {
        TRY(take_turn(self, error));
    }
    return GPUD_OK;
}

gpud_code client_exchange(gpud_client *self, Wire__Request *requests, size_t count, int fd,
                          cargo *arrays, Wire__Reply **replies, gpud_error *error) {
    memset((void *)replies, 0, count * sizeof(Wire__Reply *));
    exchange state = {.client = self,
                      .arrays = arrays,
                      .spin_until = spin_deadline(),
                      .first_tag = self->next_tag,
                      .replies = replies,
                      .count = count,
                      .missing = count};
    mover_init(&state.mover, arrays, self->ring, self->ring_bytes, self->doorbell);
    gpud_code code = run(&state, requests, fd, error);
    mover_drain(&state.mover);
    if (code == GPUD_OK) {
        return GPUD_OK;
    }
    client_disconnect(self);
    for (size_t i = 0; i < count; i++) {
        message_free(replies[i]);
        replies[i] = NULL;
    }
    return code == GPUD_UNREACHABLE
               ? fail(error, code, "the daemon on %s went away", self->socket_path)
               : code;
}
