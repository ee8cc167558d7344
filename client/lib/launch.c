/* gpud_submit, gpud_run and gpud_put. The first two ask for the job's plan before they make the
 * job, so that a result that has no room is refused while there is still nothing to undo. */
#include <errno.h>
#include <sys/random.h>

#include "client/lib/arrays/output.h"
#include "client/lib/client.h"
#include "client/lib/job.h"
#include "client/lib/request.h"

#define KEY_BYTES 16

static gpud_code prepare_output(gpud_client *client, request_message *message, gpud_output *output,
                                gpud_array **target, gpud_error *error) {
    Wire__Reply *reply = NULL;
    TRY(client_call(client, REQUEST_WITH(PLAN, plan, &message->operation), NULL,
                    WIRE__REPLY__BODY_PLAN, &reply, error));
    gpud_array_type type;
    const Wire__Plan *plan = reply->plan;
    gpud_code code = array_from_wire(plan->n_outputs == 1 ? plan->outputs[0] : NULL, &type, error);
    message_free(reply);
    return code == GPUD_OK ? output_begin(output, &type, target, error) : code;
}

static gpud_code submit(gpud_client *client, request_message *message, gpud_output *output,
                        gpud_job **job, gpud_error *error) {
    gpud_array *target = NULL;
    if (output != NULL) {
        TRY(prepare_output(client, message, output, &target, error));
    }
    uint8_t key[KEY_BYTES];
    if (getrandom(key, sizeof key, 0) != sizeof key) {
        return fail_errno(error, "cannot make a key for the request");
    }
    Wire__JobRequest request = message->job;
    request.key = (ProtobufCBinaryData){sizeof key, key};
    request.ring = message->arrays.bytes > 0 ? RING_ID : 0;
    Wire__Reply *reply = NULL;
    gpud_code code = client_call(client, REQUEST_WITH(SUBMIT, submit, &request), &message->arrays,
                                 WIRE__REPLY__BODY_JOB, &reply, error);
    if (code == GPUD_UNREACHABLE) {
        return fail(error, code,
                    "the daemon went away before it confirmed the job; when it is back, see "
                    "'gpuctl status' before you submit again");
    }
    if (code == GPUD_OK) {
        code = job_from_wire(&reply->job, job, error);
    }
    message_free(reply);
    return code;
}

static gpud_code take_inline_result(const Wire__Finished *finished, gpud_array *target,
                                    gpud_error *error) {
    const Wire__Payload *payload =
        payload_find(finished->inline_outputs, finished->n_inline_outputs, 0);
    if (payload == NULL || payload->data.len != array_bytes(&target->type)) {
        return fail(error, GPUD_PROTOCOL, "the daemon's reply lacks the result");
    }
    return array_write(target, 0, payload->data.data, payload->data.len, error);
}

static gpud_code conclude_run(Wire__Finished *finished, const cargo *arrays, gpud_array *target,
                              gpud_job **job, gpud_error *error) {
    TRY(job_from_wire(&finished->job, job, error));
    if (arrays->failure.code != GPUD_OK) {
        *error = arrays->failure;
        return error->code;
    }
    TRY(gpud_job_check(*job, error));
    if (target == NULL) {
        return GPUD_OK;
    }
    if ((*job)->output_count != 1 || !array_same_type(&(*job)->outputs[0], &target->type)) {
        return fail(error, GPUD_INVALID, "a named input was replaced just now; try again");
    }
    return arrays->outputs[0] == NULL ? take_inline_result(finished, target, error) : GPUD_OK;
}

static gpud_code run(gpud_client *client, request_message *message, gpud_output *output,
                     gpud_job **job, gpud_error *error) {
    gpud_array *target = NULL;
    if ((output == NULL) != (message->operation.store_as.len > 0)) {
        return fail(error, GPUD_INVALID, "a result goes either to an output or to a named array");
    }
    if (output != NULL) {
        TRY(prepare_output(client, message, output, &target, error));
    } else if (client->channel.socket < 0) {
        TRY(client_reconnect(client, error));
    }
    cargo *arrays = &message->arrays;
    arrays->bytes *= 1 + (uint64_t)message->operation.repeat;
    if (target != NULL && array_bytes(&target->type) > MAX_INLINE_BYTES) {
        arrays->outputs[0] = target;
        arrays->bytes += array_bytes(&target->type);
    }
    message->job.ring = arrays->bytes > 0 ? RING_ID : 0;
    Wire__Reply *reply = NULL;
    gpud_code code = client_call_once(client, REQUEST_WITH(RUN, run, &message->job), arrays,
                                      WIRE__REPLY__BODY_FINISHED, &reply, error);
    if (code == GPUD_UNREACHABLE) {
        return fail(error, code,
                    "%s during the job; run it again, or use 'submit', which survives that",
                    error->message);
    }
    if (code == GPUD_OK) {
        code = conclude_run(reply->finished, arrays, target, job, error);
    }
    message_free(reply);
    return code == GPUD_OK && output != NULL ? output_finish(output, error) : code;
}

static gpud_code put(gpud_client *client, request_message *message, gpud_output *output,
                     gpud_job **job, gpud_error *error) {
    (void)output;
    (void)job;
    message->job.ring = message->arrays.bytes > 0 ? RING_ID : 0;
    return client_call(client, REQUEST_WITH(PUT, put, &message->job), &message->arrays,
                       WIRE__REPLY__BODY_DONE, NULL, error);
}

typedef gpud_code launcher(gpud_client *client, request_message *message, gpud_output *output,
                           gpud_job **job, gpud_error *error);

static gpud_code launch(launcher *how, gpud_client *client, const gpud_request *request,
                        gpud_output *output, gpud_job **job, gpud_error *error) {
    *job = NULL;
    request_message message;
    gpud_code code = request_message_build(&message, request, error);
    if (code == GPUD_OK) {
        code = how(client, &message, output, job, error);
    }
    request_message_clear(&message);
    return code;
}

gpud_code gpud_submit(gpud_client *client, const gpud_request *request, gpud_output *output,
                      gpud_job **job, gpud_error *error) {
    return launch(submit, client, request, output, job, error);
}

gpud_code gpud_run(gpud_client *client, const gpud_request *request, gpud_output *output,
                   gpud_job **job, gpud_error *error) {
    return launch(run, client, request, output, job, error);
}

gpud_code gpud_put(gpud_client *client, const char *name, const gpud_array *array,
                   const char *stored, gpud_error *error) {
    gpud_request *request = NULL;
    gpud_job *none = NULL;
    TRY(gpud_request_create("copy", &request, error));
    gpud_code code = gpud_request_set(request, "store-as", name, error);
    if (code == GPUD_OK) {
        code = gpud_request_add_named_input(request, NULL, array, stored, error);
    }
    if (code == GPUD_OK) {
        code = launch(put, client, request, NULL, &none, error);
    }
    gpud_request_free(request);
    return code;
}
