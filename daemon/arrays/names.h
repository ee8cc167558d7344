/* Each user's named arrays. A name points at a blob, which never changes; storing under the name
 * again points it at another. The database changes first and memory after, so that what any client
 * has been told survives a crash: at worst as a name whose blob is lost, never as the name's old
 * value. */
#ifndef DAEMON_ARRAYS_NAMES_H
#define DAEMON_ARRAYS_NAMES_H

#include "daemon/connections/call.h"
#include "daemon/store/spool.h"

#define MAX_ARRAY_NAME_BYTES 64
#define MAX_ARRAYS_PER_USER 10000

typedef struct named_array {
    LIST_ENTRY(named_array) link;
    char name[MAX_ARRAY_NAME_BYTES + 1];
    blob *blob;
    Wire__ArrayType *type;
    uint64_t job; /* that made it, or 0 */
    int64_t created_at;
} named_array;

gpud_code names_restore(server *daemon, gpud_error *error);
/* At exit. */
void names_forget(user *owner);

/* Fails if there is none. Unless `even_lost`, also if its elements are lost. */
gpud_code names_find(const user *owner, ProtobufCBinaryData name, bool even_lost,
                     named_array **found, gpud_error *error);
/* Whether that user may store under that name. */
gpud_code names_check_new(const user *owner, ProtobufCBinaryData name, gpud_error *error);

/* Point the name that a job's record stores its result as at `value`: first on the store's thread,
 * and then, once that is committed, on the loop. */
gpud_code names_save(database *db, const Wire__Job *record, const blob *value, gpud_error *error);
void names_bind(server *daemon, const Wire__Job *record, blob *value);
/* Does both, and then ends the call with a copy of `reply`, or with the error. */
void names_bind_and_reply(call *client, const Wire__Job *record, blob *value,
                          const Wire__Reply *reply);

/* Ends the call. */
void names_remove(call *from, ProtobufCBinaryData name);

#endif
