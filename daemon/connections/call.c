/* Keeps the counts of calls and of their bytes, by which a client's requests are limited. */
#include "daemon/connections/call.h"

#include <stdarg.h>
#include <stdio.h>

#include "daemon/memory.h"
#include "daemon/server.h"

call *call_create(connection *from, Wire__Request *request, size_t request_bytes) {
    call *self = NEW(call);
    self->server = from->server;
    self->connection = from;
    self->user = from->user;
    self->admin = from->admin;
    self->request = request;
    self->request_bytes = request_bytes;
    self->user->request_bytes += request_bytes;
    TAILQ_INSERT_TAIL(&from->calls, self, link);
    from->call_count++;
    return self;
}

static void leave_connection(call *self) {
    if (self->connection != NULL) {
        TAILQ_REMOVE(&self->connection->calls, self, link);
        self->connection->call_count--;
        self->connection = NULL;
    }
}

void call_abandon(call *self) {
    leave_connection(self);
    if (self->on_abandon != NULL) {
        self->on_abandon(self);
    }
}

/* An answer for a call that has ended is normal: the two may cross. */
void call_take_transfer_done(connection *from, uint64_t tag, const Wire__TransferDone *done) {
    call *each = NULL;
    TAILQ_FOREACH (each, &from->calls, link) {
        if (each->request->tag == tag && each->on_transfer_done != NULL) {
            each->on_transfer_done(each, done);
            return;
        }
    }
}

void call_send(call *self, Wire__Reply reply) {
    if (self->connection != NULL) {
        reply.tag = self->request->tag;
        peer_send(&self->connection->peer, &reply.base, -1);
    }
}

void call_reply(call *self, Wire__Reply reply) {
    call_send(self, reply);
    leave_connection(self);
    for (size_t i = 0; i < MAX_INPUTS; i++) {
        spool_release(&self->server->spool, self->stored[i]);
    }
    self->user->request_bytes -= self->request_bytes;
    message_free(self->request);
    free(self);
}

void call_fail(call *self, const gpud_error *error) {
    Wire__Error wire = error_to_wire(error);
    call_reply(self, REPLY_WITH(ERROR, error, &wire));
}

void call_refuse(call *self, gpud_code code, const char *format, ...) {
    gpud_error error;
    char text[sizeof error.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    error_set(&error, code, "%s", text);
    call_fail(self, &error);
}

void call_conclude(call *self, const gpud_error *outcome) {
    Wire__Empty empty = WIRE__EMPTY__INIT;
    if (outcome->code == GPUD_OK) {
        call_reply(self, REPLY_WITH(DONE, done, &empty));
    } else {
        call_fail(self, outcome);
    }
}

void call_pause(call *self) {
    if (self->connection != NULL) {
        peer_pause(&self->connection->peer);
    }
}

void call_resume(call *self) {
    if (self->connection != NULL) {
        peer_resume(&self->connection->peer);
    }
}

bool call_may_access(const call *self, uint32_t uid) {
    return self->admin || self->user->uid == uid;
}
