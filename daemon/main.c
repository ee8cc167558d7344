/* gpud: reads its options, takes the state folder and the socket, and serves. */
#include <getopt.h>
#include <stdio.h>
#include <unistd.h>

#include "daemon/log.h"
#include "daemon/memory.h"
#include "daemon/server.h"
#include "daemon/startup.h"
#include "proto/files.h"
#include "proto/places.h"

#define EXIT_USAGE 2

static const char usage[] =
    "Usage: gpud [OPTION...]\n"
    "Run array jobs on this host's GPUs for all its users. Stays in the foreground, and logs to\n"
    "stderr.\n"
    "\n"
    "  --config FILE    read settings from FILE (default: " SYSTEM_CONFIG ", if it exists)\n"
    "  --check          check the settings, and exit\n"
    "  --state-dir DIR  keep the database and the spool in DIR (default: " SYSTEM_STATE ")\n"
    "  --socket PATH    listen on PATH (default: " SYSTEM_SOCKET ")\n"
    "  --devices SPEC   auto (default), cuda:0,2, cpu, cpu:4, cpu:4x1G or cpu:24G,80G\n"
    "  --user NAME      give up root and run as NAME\n"
    "  --private        go into the background, and exit when idle (for gpuctl --local)\n"
    "  --version        print the version\n"
    "  --help           print this\n"
    "\n"
    "When not run as root, the defaults are in the user's XDG folders.\n"
    "\n"
    "Examples:\n"
    "  gpud --user gpud\n"
    "  gpud --devices cpu:2 --state-dir /tmp/try --socket /tmp/try/gpud.sock\n";

/* Those before CONFIG set the config key of the same name. */
enum {
    CONFIG = 4,
    CHECK,
    PRIVATE,
    VERSION,
    HELP,
    OPTION_COUNT
};

static const struct option options[] = {
    {"state-dir", required_argument, NULL, 0},
    {"socket", required_argument, NULL, 0},
    {"devices", required_argument, NULL, 0},
    {"user", required_argument, NULL, 0},
    {"config", required_argument, NULL, 0},
    {"check", no_argument, NULL, 0},
    {"private", no_argument, NULL, 0},
    {"version", no_argument, NULL, 0},
    {"help", no_argument, NULL, 0},
    {0},
};

static gpud_code read_options(int argc, char **argv, const char **given, gpud_error *error) {
    opterr = 0;
    for (int index = 0, found; (found = getopt_long(argc, argv, ":h", options, &index)) != -1;) {
        if (found == '?' || found == ':') {
            return fail(error, GPUD_INVALID, "%s %s; see 'gpud --help'", argv[optind - 1],
                        found == ':' ? "needs a value" : "is not an option");
        }
        given[found == 'h' ? HELP : index] = optarg != NULL ? optarg : "";
    }
    if (optind < argc) {
        return fail(error, GPUD_INVALID, "did not expect '%s'; see 'gpud --help'", argv[optind]);
    }
    return GPUD_OK;
}

static gpud_code read_settings(const char *const *given, config *settings, gpud_error *error) {
    TRY(config_load(settings, given[CONFIG], given[PRIVATE] != NULL, error));
    for (int i = 0; i < CONFIG; i++) {
        if (given[i] != NULL) {
            TRY(config_set(settings, options[i].name, given[i], error));
        }
    }
    return config_complete(settings, error);
}

static gpud_code run(const config *settings, bool private, gpud_error *error) {
    startup_prepare_process();
    if (private) {
        TRY(startup_detach(settings, error));
    }
    int lock = -1;
    int socket_fd = -1;
    gpud_code code = startup_lock_state(settings, &lock, error);
    if (code == GPUD_OK) {
        code = listener_bind(settings->socket, &socket_fd, error);
    }
    if (code == GPUD_OK) {
        code = startup_drop_root(settings, error);
        if (code == GPUD_OK) {
            code = server_run(settings, socket_fd, private ? startup_report_detached : NULL, error);
        }
        unlink(settings->socket);
    }
    file_close(&socket_fd);
    file_close(&lock);
    return code;
}

int main(int argc, char **argv) {
    const char *given[OPTION_COUNT] = {0};
    static config settings;
    gpud_error error;
    gpud_code code = read_options(argc, argv, given, &error);
    if (code == GPUD_OK && (given[HELP] != NULL || given[VERSION] != NULL)) {
        const char *version = GPUD_HAS_CUDA ? "gpud " GPUD_RELEASE "\n"
                                            : "gpud " GPUD_RELEASE
                                              " (CPU only: built without CUDA)\n";
        fputs(given[HELP] != NULL ? usage : version, stdout);
        return EXIT_SUCCESS;
    }
    if (code != GPUD_OK || read_settings(given, &settings, &error) != GPUD_OK) {
        log_line("%s", error.message);
        return EXIT_USAGE;
    }
    if (given[CHECK] != NULL) {
        puts("the settings are valid");
        return EXIT_SUCCESS;
    }
    code = run(&settings, given[PRIVATE] != NULL, &error);
    if (code != GPUD_OK) {
        log_line("%s", error.message);
        return code == GPUD_DENIED ? EXIT_ALREADY_RUNNING : EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
