/* Nothing reaches stdout until the whole result is there, so a failed job prints no values. */
#include "client/cli/destination.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "client/cli/json.h"

static bool goes_to_file(const session *self) {
    const char *path = session_option(self, OPTION_OUTPUT);
    return path != NULL && strcmp(path, "-") != 0;
}

/* -o - is a file like any other with no extension, and so is raw. */
static const char *stdout_format(const session *self) {
    const char *format = session_option(self, OPTION_OUT_FORMAT);
    if (format != NULL) {
        return format;
    }
    if (session_option(self, OPTION_OUTPUT) != NULL) {
        return "raw";
    }
    return self->json ? "json" : "text";
}

const char *destination_array(const session *self) {
    const char *path = session_option(self, OPTION_OUTPUT);
    return path != NULL && path[0] == '@' ? path + 1 : NULL;
}

bool destination_is_complete(const session *self) {
    const char *path = session_option(self, OPTION_OUTPUT);
    return goes_to_file(self) ? strcmp(path, "/dev/null") != 0 : !isatty(STDOUT_FILENO);
}

gpud_code destination_open(const session *self, gpud_output **output, gpud_error *error) {
    const char *path = session_option(self, OPTION_OUTPUT);
    if (destination_array(self) != NULL) {
        return fail(error, GPUD_INVALID,
                    "only a job's result can go to %s; use 'put', or write a file as ./%s", path,
                    path);
    }
    bool to_file = goes_to_file(self);
    const char *options[] = {
        "format", to_file ? session_option(self, OPTION_OUT_FORMAT) : stdout_format(self), "dtype",
        session_option(self, OPTION_OUT_DTYPE), NULL};
    if (to_file) {
        return gpud_output_to_file(path, options, output, error);
    }
    TRY(gpud_output_to_array(options, output, error));
    const char *format = gpud_output_format(*output);
    if (self->json && strcmp(format, "json") != 0) {
        return fail(error, GPUD_INVALID, "--json and a %s result cannot share stdout; add -o FILE",
                    format);
    }
    if ((strcmp(format, "raw") == 0 || strcmp(format, "npy") == 0) && isatty(STDOUT_FILENO)) {
        return fail(error, GPUD_INVALID,
                    "will not write %s bytes to a terminal; redirect stdout, or give -o FILE",
                    format);
    }
    return GPUD_OK;
}

/* 'result' has no --dtype, so the job's first input stands in for it. */
static gpud_dtype expected_dtype(const session *self, const gpud_job *job, bool launched) {
    const char *given = arguments_get_nth(&self->arguments, OPTION_DTYPE, 0);
    if (given != NULL) {
        return gpud_dtype_parse(given);
    }
    return !launched && job != NULL && job->input_count > 0 ? job->inputs[0].dtype : GPUD_FLOAT32;
}

void destination_say_notes(session *self, const gpud_output *output, const gpud_job *job,
                           bool launched) {
    const gpud_array *values = output != NULL ? gpud_output_array(output) : NULL;
    if (values == NULL) {
        return;
    }
    session_say_notes(self, values);
    const char *path = goes_to_file(self) ? session_option(self, OPTION_OUTPUT) : "the result";
    gpud_dtype dtype = gpud_array_get_type(values)->dtype;
    gpud_dtype expected = expected_dtype(self, job, launched);
    if (dtype != expected && strcmp(gpud_output_format(output), "raw") == 0 &&
        strcmp(path, "/dev/null") != 0) {
        session_say(self, "%s is raw %s, not %s; read it with --dtype %s, or write a .npy file",
                    path, gpud_dtype_name(dtype), gpud_dtype_name(expected),
                    gpud_dtype_name(dtype));
    }
}

gpud_code destination_print(session *self, const gpud_output *output, const gpud_job *job,
                            gpud_error *error) {
    const gpud_array *values =
        output != NULL && !goes_to_file(self) ? gpud_output_array(output) : NULL;
    session_clear_bar(self);
    if (values == NULL) {
        if (self->json && job != NULL) {
            json_print(json_of_job(job));
        }
        return GPUD_OK;
    }
    session_restore_signals();
    if (self->json) {
        json_print_open(job != NULL ? json_of_job(job) : json_of_type(gpud_array_get_type(values)));
        fputs(", \"values\": ", stdout);
    }
    fflush(stdout);
    const char *options[] = {"format", stdout_format(self), "abridge",
                             isatty(STDOUT_FILENO) ? "yes" : "no", NULL};
    TRY(gpud_array_print(values, STDOUT_FILENO, options, error));
    fputs(self->json ? "}\n" : "", stdout);
    return GPUD_OK;
}
