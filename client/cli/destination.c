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

gpud_code destination_open(const session *self, gpud_output **output, gpud_error *error) {
    const char *path = session_option(self, OPTION_OUTPUT);
    if (path != NULL && path[0] == '@') {
        return fail(error, GPUD_INVALID,
                    "named arrays are not supported; write a file called %s as ./%s", path, path);
    }
    if (goes_to_file(self)) {
        const char *options[] = {"format", session_option(self, OPTION_OUT_FORMAT), NULL};
        return gpud_output_to_file(path, options, output, error);
    }
    const char *format = stdout_format(self);
    if (self->json && strcmp(format, "json") != 0) {
        return fail(error, GPUD_INVALID, "--json and a %s result cannot share stdout; add -o FILE",
                    format);
    }
    if (strcmp(format, "raw") == 0 && isatty(STDOUT_FILENO)) {
        return fail(error, GPUD_INVALID,
                    "will not write raw bytes to a terminal; redirect stdout, or leave out -o");
    }
    return gpud_output_to_array((const char *[]){"format", format, NULL}, output, error);
}

gpud_code destination_print(session *self, const gpud_output *output, const gpud_job *job,
                            gpud_error *error) {
    const gpud_array *values =
        output != NULL && !goes_to_file(self) ? gpud_output_array(output) : NULL;
    session_clear_bar(self);
    if (values == NULL) {
        if (self->json) {
            json_print(json_of_job(job));
        }
        return GPUD_OK;
    }
    session_restore_signals();
    if (self->json) {
        json_print_open(json_of_job(job));
        fputs(", \"values\": ", stdout);
    }
    fflush(stdout);
    const char *options[] = {"format", stdout_format(self), "abridge",
                             isatty(STDOUT_FILENO) ? "yes" : "no", NULL};
    TRY(gpud_array_print(values, STDOUT_FILENO, options, error));
    fputs(self->json ? "}\n" : "", stdout);
    return GPUD_OK;
}
