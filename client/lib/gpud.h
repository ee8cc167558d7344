/* libgpud: run array jobs on a gpud daemon.
 *
 * A function that can fail returns a gpud_code and, unless that is GPUD_OK, fills in `error`,
 * which is never NULL. Whatever a function hands out is freed by the matching _free or _close,
 * all of which accept NULL. Structures that the library hands out may gain fields at their end, so
 * never allocate or copy one.
 *
 * `options` is NULL, or a list of names and values that ends with NULL:
 *     (const char *[]){"dtype", "int32", "shape", "512,512", NULL}
 * An option whose value is NULL is left at its default.
 *
 * The library never prints, exits or changes how signals are handled. One thread at a time may use
 * a client, and only in the process that connected it. */
#ifndef GPUD_H
#define GPUD_H

#include <stdbool.h>
#include <stddef.h>

#include "gpud_types.h"

#ifdef __cplusplus
extern "C" {
#endif

GPUD_API const char *gpud_version(void);

/* Connections ------------------------------------------------------------------------------- */

typedef struct gpud_client gpud_client;

/* With NULL, tries $GPUD_SOCKET, or else the system's socket and then the user's own. */
GPUD_API gpud_code gpud_connect(const char *socket_path, gpud_client **out, gpud_error *error);
/* To the calling user's private daemon, which is started if it is not running. */
GPUD_API gpud_code gpud_connect_local(gpud_client **out, gpud_error *error);
GPUD_API void gpud_close(gpud_client *client);

/* If the daemon goes away, every call but gpud_run waits this long for it to come back, and then
 * carries on. The default is a minute. */
GPUD_API void gpud_set_reconnect_timeout(gpud_client *client, uint64_t milliseconds);
/* Makes the call in progress, or else the next, return GPUD_INTERRUPTED. That cancels an attached
 * job. Safe in a signal handler, and from any thread. */
GPUD_API void gpud_interrupt(gpud_client *client);

/* Both are called on the calling thread, and must not use the client. A note is one line that
 * says why a call is slow to return. */
typedef void gpud_note_function(const char *note, void *context);
typedef void gpud_progress_function(uint64_t bytes_done, uint64_t bytes_total, void *context);
GPUD_API void gpud_on_note(gpud_client *client, gpud_note_function *function, void *context);
GPUD_API void gpud_on_progress(gpud_client *client, gpud_progress_function *function,
                               void *context);

/* Arrays ------------------------------------------------------------------------------------ */

typedef struct gpud_array gpud_array;

/* "-" is standard input. A large file is read as it is needed, and must not change meanwhile.
 * Options: "format" (raw, npy, csv, tsv or text; by default from the extension), "dtype" (default
 * float32, or float64 for text) and "shape" (default: a vector); and for text "delimiter",
 * "decimal", "skip-rows", "index-column" and "missing", as in docs/formats.md. A .npy file keeps
 * its own type and shape, with a note if the options differ. */
GPUD_API gpud_code gpud_array_open(const char *path, const char *const *options, gpud_array **out,
                                   gpud_error *error);
/* The two halves of one raw file. "shape" is that of one half. */
GPUD_API gpud_code gpud_array_open_halves(const char *path, const char *const *options,
                                          gpud_array *out[2], gpud_error *error);
/* Borrows `data`. */
GPUD_API gpud_code gpud_array_wrap(const gpud_array_type *type, const void *data, gpud_array **out,
                                   gpud_error *error);
GPUD_API void gpud_array_free(gpud_array *array);

GPUD_API const gpud_array_type *gpud_array_get_type(const gpud_array *array);
/* What its user should hear of how it was read or cast, such as that a header was skipped: one
 * line for each index from 0, and then NULL. The lines are the array's own. */
GPUD_API const char *gpud_array_note(const gpud_array *array, size_t index);
/* Copies bytes of its elements. A bool comes as 0 or 1. */
GPUD_API gpud_code gpud_array_read(const gpud_array *array, uint64_t offset, void *data,
                                   uint64_t length, gpud_error *error);
/* Options: "format" (text, the default; csv; tsv; json; npy; raw), and "abridge" (yes) to leave out
 * the middle of long text, as NumPy does. */
GPUD_API gpud_code gpud_array_print(const gpud_array *array, int fd, const char *const *options,
                                    gpud_error *error);

/* Where one result goes. */
typedef struct gpud_output gpud_output;

/* Checks now that `path` can be written. The file appears, or is replaced, only when the whole
 * result is there. Options: "format" (as for gpud_array_print; by default from the extension, or
 * else raw), and "dtype", to cast the result as NumPy's astype does. */
GPUD_API gpud_code gpud_output_to_file(const char *path, const char *const *options,
                                       gpud_output **out, gpud_error *error);
/* Keeps the result for gpud_output_array: in memory, or in a temporary file if it is large.
 * Options: "dtype", and "format", to check now that the result can later be printed in it. */
GPUD_API gpud_code gpud_output_to_array(const char *const *options, gpud_output **out,
                                        gpud_error *error);
/* The output's own, or NULL until it holds a whole result. */
GPUD_API const gpud_array *gpud_output_array(const gpud_output *output);
/* The name of its format, such as "raw": a static string. */
GPUD_API const char *gpud_output_format(const gpud_output *output);
GPUD_API void gpud_output_free(gpud_output *output);

/* Jobs -------------------------------------------------------------------------------------- */

typedef struct gpud_request gpud_request;

GPUD_API gpud_code gpud_request_create(const char *op, gpud_request **out, gpud_error *error);
/* Borrows `input`. */
GPUD_API gpud_code gpud_request_add_input(gpud_request *request, const gpud_array *input,
                                          gpud_error *error);
/* The same, with a name for it if the operation's inputs have names. Without `input`, `stored` says
 * which array the daemon already has: "@NAME" or "job:ID". */
GPUD_API gpud_code gpud_request_add_named_input(gpud_request *request, const char *name,
                                                const gpud_array *input, const char *stored,
                                                gpud_error *error);
/* "store-as" (the named array that the result becomes), "job-name", "verify" (yes or no), "repeat"
 * (a count), or one of the operation's own options. */
GPUD_API gpud_code gpud_request_set(gpud_request *request, const char *name, const char *value,
                                    gpud_error *error);
GPUD_API void gpud_request_free(gpud_request *request);

/* Nanoseconds. Copies and kernels are summed over chunks, which overlap. */
typedef struct gpud_timings {
    uint64_t queue, compile, copy_in, kernel, copy_out, total;
} gpud_timings;

/* Strings are never NULL. `name` and `user` are anyone's bytes: escape them before showing them. */
typedef struct gpud_job {
    uint64_t id;
    const char *name, *user, *op;
    uint32_t uid;
    gpud_kind kind;
    gpud_state state;
    const char *reason; /* why it waits, or why it ended early */
    bool blocked;       /* it waits for a device that is missing or broken */
    bool attached;
    uint32_t attempts;
    size_t device_count;
    const uint32_t *devices;
    int64_t submitted_at, started_at, ended_at; /* microseconds since 1970, or 0 */
    gpud_timings timings;
    uint64_t bytes_in, bytes_out;

    /* The rest is empty in another user's job. */
    const char *error;
    size_t input_count, output_count;
    const char *const *input_labels;
    const gpud_array_type *inputs, *outputs;
    bool has_result, verified;
    uint32_t streams;
    uint64_t chunks;
    uint32_t timed_runs; /* behind the next three; 0 without "repeat" */
    gpud_timings min, median, mean;
    const char *stored_as; /* the named array that its result becomes */
    size_t option_count;   /* of its operation's own */
    const char *const *option_names, *const *option_values;
} gpud_job;

GPUD_API void gpud_job_free(gpud_job *job);

/* Queues a job. On success it and a copy of its inputs are on the daemon's disk. If `output` is
 * not NULL, room is claimed in it first, for a later gpud_result. */
GPUD_API gpud_code gpud_submit(gpud_client *client, const gpud_request *request,
                               gpud_output *output, gpud_job **job, gpud_error *error);
/* Runs a job now, with no `output` if it has "store-as". It stores nothing in the daemon but its
 * history. `*job` is set whenever the job reached an end, even if the code is not GPUD_OK, and is
 * NULL otherwise. */
GPUD_API gpud_code gpud_run(gpud_client *client, const gpud_request *request, gpud_output *output,
                            gpud_job **job, gpud_error *error);

GPUD_API gpud_code gpud_status(gpud_client *client, uint64_t id, gpud_job **job, gpud_error *error);
/* Succeeds once the job has ended, in whichever state. */
GPUD_API gpud_code gpud_wait(gpud_client *client, uint64_t id, gpud_job **job, gpud_error *error);
/* GPUD_OK if the job completed, else GPUD_JOB_FAILED with the reason. */
GPUD_API gpud_code gpud_job_check(const gpud_job *job, gpud_error *error);
GPUD_API gpud_code gpud_result(gpud_client *client, uint64_t id, gpud_output *output,
                               gpud_error *error);
/* Says that the caller has the result safe, so the daemon may delete it when it needs the room. */
GPUD_API gpud_code gpud_mark_fetched(gpud_client *client, uint64_t id, gpud_error *error);
GPUD_API gpud_code gpud_remove_result(gpud_client *client, uint64_t id, gpud_error *error);

/* One of `job` and `error` is NULL. Both are borrowed. */
typedef void gpud_job_function(const gpud_job *job, const gpud_error *error, void *context);

/* Calls `on_each` for each id, in order. A job that had already ended is left as it was. */
GPUD_API gpud_code gpud_cancel(gpud_client *client, const uint64_t *ids, size_t count,
                               gpud_job_function *on_each, void *context, gpud_error *error);
/* The jobs that have not ended, oldest first, and those that have, newest first.
 * Options: "mine" (yes), "user", "name", "state", "limit". */
GPUD_API gpud_code gpud_list_queue(gpud_client *client, const char *const *options,
                                   gpud_job_function *on_each, void *context, gpud_error *error);
GPUD_API gpud_code gpud_list_history(gpud_client *client, const char *const *options,
                                     gpud_job_function *on_each, void *context, gpud_error *error);

/* Named arrays ------------------------------------------------------------------------------ */

/* Stores `array` durably under `name`, which has no @. Without `array`, gives that name to
 * `stored`, which is as for gpud_request_add_named_input. */
GPUD_API gpud_code gpud_put(gpud_client *client, const char *name, const gpud_array *array,
                            const char *stored, gpud_error *error);
/* Waits, if a job is still to make it. */
GPUD_API gpud_code gpud_get(gpud_client *client, const char *name, gpud_output *output,
                            gpud_error *error);
GPUD_API gpud_code gpud_remove_array(gpud_client *client, const char *name, gpud_error *error);

typedef struct gpud_named_array {
    const char *name;
    const gpud_array_type *type;
    const char *state; /* "pending", "saving", "stored" or "lost" */
    uint64_t job;      /* that made it, or 0 */
    int64_t created_at;
    size_t device_count;
    const uint32_t *devices; /* where it is resident */
} gpud_named_array;

typedef void gpud_array_function(const gpud_named_array *array, void *context);

/* The caller's own, by name. */
GPUD_API gpud_code gpud_list_arrays(gpud_client *client, gpud_array_function *on_each,
                                    void *context, gpud_error *error);

/* Devices and operations -------------------------------------------------------------------- */

typedef struct gpud_device {
    uint32_t index;
    const char *uuid, *name;
    const char *backend; /* "cuda" or "cpu" */
    const char *state;   /* "idle", "busy" or "down" */
    const char *reason;  /* why it is down */
    uint64_t memory_total, memory_used;
    uint32_t streams, jobs;
    uint32_t worker_pid; /* 0 while it has no worker */
} gpud_device;

typedef void gpud_device_function(const gpud_device *device, void *context);

/* If there are none, a note says why. */
GPUD_API gpud_code gpud_list_devices(gpud_client *client, gpud_device_function *on_each,
                                     void *context, gpud_error *error);

typedef struct gpud_op_option {
    const char *name, *value, *summary; /* `value` is a placeholder, for help texts */
    bool required;
    bool positional; /* on a command line, it is the first word after the operation */
} gpud_op_option;

typedef struct gpud_op {
    const char *name, *summary, *example;
    size_t input_count, option_count, dtype_count;
    const char *const *inputs;
    const gpud_op_option *const *options;
    const gpud_dtype *dtypes;
    bool named_inputs; /* it takes any number of inputs, each with a name */
} gpud_op;

typedef void gpud_op_function(const gpud_op *op, void *context);

/* With a name, lists only that one, or fails with GPUD_NOT_FOUND. */
GPUD_API gpud_code gpud_list_ops(gpud_client *client, const char *name, gpud_op_function *on_each,
                                 void *context, gpud_error *error);

#ifdef __cplusplus
}
#endif

#endif
