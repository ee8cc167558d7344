/* A gpud_request, and the message that it becomes. */
#ifndef CLIENT_LIB_REQUEST_H
#define CLIENT_LIB_REQUEST_H

#include "client/lib/mover.h"

/* It points into itself and into the request, so it must not be moved. */
typedef struct request_message {
    Wire__JobRequest job;
    Wire__Operation operation;
    Wire__Input inputs[MAX_INPUTS], *input_list[MAX_INPUTS];
    Wire__ArrayType types[MAX_INPUTS];
    Wire__Payload payloads[MAX_INPUTS], *payload_list[MAX_INPUTS];
    Wire__Option options[MAX_OPTIONS], *option_list[MAX_OPTIONS];
    cargo arrays; /* the inputs that are too large to go inline */
} request_message;

/* Reads the small inputs. Call request_message_clear whether or not it succeeds. */
gpud_code request_message_build(request_message *self, const gpud_request *request,
                                gpud_error *error);
void request_message_clear(request_message *self);

#endif
