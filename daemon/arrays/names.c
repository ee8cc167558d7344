/* A user has few names, so they are a list. */
#include "daemon/arrays/names.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "daemon/memory.h"
#include "daemon/server.h"
#include "daemon/store/array_rows.h"

static named_array *find(const user *owner, ProtobufCBinaryData name) {
    named_array *each = LIST_FIRST(&owner->arrays);
    while (each != NULL && !bytes_equal(name, bytes_from_string(each->name))) {
        each = LIST_NEXT(each, link);
    }
    return each;
}

gpud_code names_find(const user *owner, ProtobufCBinaryData name, bool even_lost,
                     named_array **found, gpud_error *error) {
    *found = find(owner, name);
    if (*found == NULL) {
        return fail(error, GPUD_NOT_FOUND, "you have no array @%.*s; 'gpuctl arrays' lists yours",
                    BYTES_FOR_PRINTF(name));
    }
    if (even_lost || (*found)->blob->state != BLOB_LOST) {
        return GPUD_OK;
    }
    if ((*found)->job == 0) {
        return fail(error, GPUD_NOT_FOUND, "@%s is lost: its file is gone; put it again",
                    (*found)->name);
    }
    return fail(error, GPUD_NOT_FOUND,
                "@%s is lost: job %" PRIu64
                " did not complete, or its result never reached the disk; "
                "make it again",
                (*found)->name, (*found)->job);
}

gpud_code names_check_new(const user *owner, ProtobufCBinaryData name, gpud_error *error) {
    bool valid = name.len > 0 && name.len <= MAX_ARRAY_NAME_BYTES && name.data[0] != '-';
    for (size_t i = 0; valid && i < name.len; i++) {
        uint8_t c = name.data[i];
        valid = isalnum(c) || c == '_' || c == '-' || c == '.';
    }
    if (!valid) {
        return fail(error, GPUD_INVALID,
                    "'%.*s' cannot name an array; use up to %d letters, digits, '_', '.' and '-'",
                    BYTES_FOR_PRINTF(name), MAX_ARRAY_NAME_BYTES);
    }
    if (owner->array_count >= MAX_ARRAYS_PER_USER && find(owner, name) == NULL) {
        return fail(error, GPUD_LIMIT, "you already have %d arrays; delete some with 'gpuctl rm'",
                    MAX_ARRAYS_PER_USER);
    }
    return GPUD_OK;
}

/* Takes over a reference to `value`. */
static void add(user *owner, const array_row *row, blob *value) {
    named_array *added = NEW(named_array);
    snprintf(added->name, sizeof added->name, "%.*s", BYTES_FOR_PRINTF(row->name));
    added->blob = value;
    added->type = must_have(message_clone(row->type));
    added->job = row->job;
    added->created_at = row->created_at;
    LIST_INSERT_HEAD(&owner->arrays, added, link);
    owner->array_count++;
}

/* Returns its reference. */
static blob *unlist(user *owner, named_array *gone) {
    if (gone == NULL) {
        return NULL;
    }
    blob *value = gone->blob;
    LIST_REMOVE(gone, link);
    owner->array_count--;
    message_free(gone->type);
    free(gone);
    return value;
}

static void restore(const array_row *row, void *context) {
    server *daemon = context;
    user *owner = users_get(&daemon->users, row->uid);
    add(owner, row,
        spool_restore(&daemon->spool, row->blob, owner, wire_array_bytes(row->type), false));
}

gpud_code names_restore(server *daemon, gpud_error *error) {
    return array_rows_each(daemon->db, restore, daemon, error);
}

void names_forget(user *owner) {
    for (named_array *each = LIST_FIRST(&owner->arrays), *next; each != NULL; each = next) {
        next = LIST_NEXT(each, link);
        unlist(owner, each);
    }
}

static array_row row_of(const Wire__Job *record, const blob *value) {
    return (array_row){record->uid, record->operation->store_as,
                       value->id,   record->plan->outputs[0],
                       record->id,  record->submitted_at};
}

gpud_code names_save(database *db, const Wire__Job *record, const blob *value, gpud_error *error) {
    array_row row = row_of(record, value);
    return array_rows_save(db, &row, error);
}

/* Whoever is waiting to get it by its old name must look again. */
static void let_go(server *daemon, blob *old) {
    if (old != NULL) {
        spool_wake_watchers(&daemon->spool, old);
        spool_release(&daemon->spool, old);
    }
}

void names_bind(server *daemon, const Wire__Job *record, blob *value) {
    user *owner = users_get(&daemon->users, record->uid);
    array_row row = row_of(record, value);
    blob *old = unlist(owner, find(owner, row.name));
    add(owner, &row, spool_hold(&daemon->spool, value->id));
    let_go(daemon, old);
}

typedef struct change {
    store_task task;
    call *call;
    ProtobufCBinaryData name;
    Wire__Job *record;
    blob *value;
    Wire__Reply *reply;
} change;

static gpud_code save_binding(store_task *task, database *db, gpud_error *error) {
    const change *self = CONTAINER_OF(task, change, task);
    return names_save(db, self->record, self->value, error);
}

static void after_binding(store_task *task) {
    change *self = CONTAINER_OF(task, change, task);
    server *daemon = self->call->server;
    if (task->error.code == GPUD_OK) {
        names_bind(daemon, self->record, self->value);
        call_reply(self->call, *self->reply);
    } else {
        call_fail(self->call, &task->error);
    }
    spool_release(&daemon->spool, self->value);
    message_free(self->record);
    message_free(self->reply);
    free(self);
}

void names_bind_and_reply(call *client, const Wire__Job *record, blob *value,
                          const Wire__Reply *reply) {
    change *self = NEW(change);
    self->call = client;
    self->record = must_have(message_clone(record));
    self->value = spool_hold(&client->server->spool, value->id);
    self->reply = must_have(message_clone(reply));
    client->on_abandon = NULL;
    client->on_transfer_done = NULL;
    store_write(client->server->store, &self->task, save_binding, after_binding);
}

static gpud_code drop_row(store_task *task, database *db, gpud_error *error) {
    const change *self = CONTAINER_OF(task, change, task);
    return array_rows_drop(db, self->call->user->uid, self->name, error);
}

static void after_dropping(store_task *task) {
    change *self = CONTAINER_OF(task, change, task);
    user *owner = self->call->user;
    if (task->error.code == GPUD_OK) {
        let_go(self->call->server, unlist(owner, find(owner, self->name)));
    }
    call_conclude(self->call, &task->error);
    free(self);
}

void names_remove(call *from, ProtobufCBinaryData name) {
    change *self = NEW(change);
    self->call = from;
    self->name = name;
    store_write(from->server->store, &self->task, drop_row, after_dropping);
}
