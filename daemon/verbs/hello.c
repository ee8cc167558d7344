/* hello: agrees on a protocol version, and learns the name of a user whom we have not met. */
#include "daemon/memory.h"
#include "daemon/server.h"
#include "daemon/verbs/verbs.h"

typedef struct name_lookup {
    uv_work_t work;
    call *call;
    uint32_t uid;
    char name[USER_NAME_BYTES];
} name_lookup;

static void welcome(call *from) {
    Wire__Welcome reply = WIRE__WELCOME__INIT;
    reply.version = (uint32_t)min_u64(from->request->hello->newest_version, PROTOCOL_NEWEST);
    reply.release = GPUD_RELEASE;
    call_reply(from, REPLY_WITH(WELCOME, welcome, &reply));
}

static void look_up(uv_work_t *work) {
    name_lookup *self = CONTAINER_OF(work, name_lookup, work);
    user_look_up_name(self->uid, self->name);
}

static void after_look_up(uv_work_t *work, int status) {
    (void)status;
    name_lookup *self = CONTAINER_OF(work, name_lookup, work);
    if (self->name[0] != '\0') {
        memcpy(self->call->user->name, self->name, sizeof self->name);
        self->call->user->looked_up = true;
    }
    call_resume(self->call);
    welcome(self->call);
    free(self);
}

void verb_hello(call *from) {
    const Wire__Hello *hello = from->request->hello;
    if (hello->oldest_version > PROTOCOL_NEWEST || hello->newest_version < PROTOCOL_OLDEST) {
        call_refuse(from, GPUD_UNSUPPORTED,
                    "the client speaks protocol versions %u to %u, and the daemon (gpud %s) %d to "
                    "%d; upgrade the older one",
                    hello->oldest_version, hello->newest_version, GPUD_RELEASE, PROTOCOL_OLDEST,
                    PROTOCOL_NEWEST);
        return;
    }
    from->connection->greeted = true;
    if (from->user->looked_up) {
        welcome(from);
        return;
    }
    name_lookup *self = NEW(name_lookup);
    self->call = from;
    self->uid = from->user->uid;
    call_pause(from);
    uv_queue_work(from->server->loop, &self->work, look_up, after_look_up);
}
