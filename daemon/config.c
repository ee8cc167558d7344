/* One table of keys serves the file and the command line. */
#include "daemon/config.h"

#include <errno.h>
#include <grp.h>
#include <ini.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "proto/files.h"
#include "proto/places.h"
#include "proto/units.h"
#include "scheduler/scheduler.h"

typedef enum value_kind {
    PATH,
    USER,
    GROUP,
    DEVICES,
    COUNT,
    BYTES,
    DURATION,
} value_kind;

typedef struct setting {
    const char *key;
    value_kind kind;
    size_t offset;
    const char *initial;
    uint64_t least, most; /* `most` is for counts */
} setting;

#define AT(field) offsetof(config, field)
#define BILLION 1000000000

static const setting settings[] = {
    {"state-dir", PATH, AT(state_dir), NULL, 0, 0},
    {"socket", PATH, AT(socket), NULL, 0, 0},
    {"worker-dir", PATH, AT(worker_dir), NULL, 0, 0},
    {"user", USER, AT(user), NULL, 0, 0},
    {"admin-group", GROUP, AT(admin_group), NULL, 0, 0},
    {"devices", DEVICES, AT(devices), "auto", 0, 0},
    {"streams", COUNT, AT(streams), "8", 1, SCHEDULER_MAX_STREAMS},
    {"device-memory", BYTES, AT(device_memory), "0", 0, 0},
    {"worker-idle", DURATION, AT(worker_idle_ms), "10m", 1, 0},
    {"worker-timeout", DURATION, AT(worker_timeout_ms), "1m", 1, 0},
    {"stall-timeout", DURATION, AT(stall_timeout_ms), "5m", 1, 0},
    {"idle-exit", DURATION, AT(idle_exit_ms), "0", 0, 0},
    {"jobs-per-user", COUNT, AT(jobs_per_user), "1000000", 1, BILLION},
    {"connections-per-user", COUNT, AT(connections_per_user), "2048", 1, BILLION},
    {"shared-memory-per-user", BYTES, AT(shared_memory_per_user), "8G", 1, 0},
    {"spool-per-user", BYTES, AT(spool_per_user), "256G", 1, 0},
    {"min-free-space", BYTES, AT(min_free_space), "256M", 0, 0},
    {"result-age", DURATION, AT(result_age_ms), "7d", 1, 0},
    {"history-age", DURATION, AT(history_age_ms), "90d", 1, 0},
    {"history-per-user", COUNT, AT(history_per_user), "2000000", 1, BILLION},
    {"sweep-interval", DURATION, AT(sweep_interval_ms), "1m", 1, 0},
};

static gpud_code read_value(const setting *row, const char *text, void *field, gpud_error *error) {
    if (text[0] == '\0') {
        return fail(error, GPUD_INVALID, "the value is empty");
    }
    switch (row->kind) {
    case PATH:
        return path_format(field, error, "%s", text);
    case USER:
        return getpwnam(text) != NULL ? path_format(field, error, "%s", text)
                                      : fail(error, GPUD_INVALID, "there is no user '%s'", text);
    case GROUP: {
        const struct group *group = getgrnam(text);
        if (group == NULL) {
            return fail(error, GPUD_INVALID, "there is no group '%s'", text);
        }
        *(gid_t *)field = group->gr_gid;
        return GPUD_OK;
    }
    case DEVICES:
        return device_spec_parse(text, field, error);
    case COUNT:
        return parse_count(text, row->least, row->most, field, error);
    default:
        TRY((row->kind == BYTES ? parse_bytes : parse_duration)(text, field, error));
        return *(uint64_t *)field >= row->least
                   ? GPUD_OK
                   : fail(error, GPUD_INVALID, "'%s' is too small; it must be above 0", text);
    }
}

gpud_code config_set(config *self, const char *key, const char *value, gpud_error *error) {
    for (const setting *row = settings; row < settings + COUNT_OF(settings); row++) {
        if (strcmp(row->key, key) == 0) {
            gpud_code code = read_value(row, value, (char *)self + row->offset, error);
            return code == GPUD_OK ? code : fail(error, code, "%s: %s", key, error->message);
        }
    }
    return fail(error, GPUD_INVALID, "there is no setting '%s'", key);
}

typedef struct file_reader {
    config *config;
    FILE *file;
    int line, bad_line;
    gpud_error error;
} file_reader;

/* Hands inih one line, without the indent that it would take to continue the line before. */
static char *read_line(char *line, int size, void *context) {
    file_reader *self = context;
    if (self->bad_line > 0 || fgets(line, size, self->file) == NULL) {
        return NULL;
    }
    self->line++;
    if (strchr(line, '\n') == NULL && !feof(self->file)) {
        self->bad_line = self->line;
        error_set(&self->error, GPUD_INVALID,
                  "the line is over %d bytes long, or is not UTF-8 text", size - 2);
        return NULL;
    }
    const char *text = line + strspn(line, " \t");
    return memmove(line, text, strlen(text) + 1);
}

static int take_setting(void *context, const char *section, const char *key, const char *text) {
    file_reader *self = context;
    char value[PATH_MAX];
    size_t length = 0; /* up to a comment, without the spaces before it */
    for (size_t i = 0; text[i] != '\0' && (text[i] != '#' || i == length); i++) {
        length = text[i] == ' ' || text[i] == '\t' ? length : i + 1;
    }
    bool quoted = length >= 2 && text[0] == '"' && text[length - 1] == '"';
    snprintf(value, sizeof value, "%.*s", (int)length - (2 * quoted), text + quoted);
    gpud_code code = section[0] != '\0'
                         ? fail(&self->error, GPUD_INVALID,
                                "there is no section [%s]; remove that line", section)
                         : config_set(self->config, key, value, &self->error);
    self->bad_line = code == GPUD_OK ? 0 : self->line;
    return code == GPUD_OK;
}

static gpud_code read_file(config *self, const char *path, bool required, gpud_error *error) {
    file_reader reader = {.config = self, .file = fopen(path, "re")};
    if (reader.file == NULL) {
        bool absent = errno == ENOENT || errno == ENOTDIR;
        return absent && !required ? GPUD_OK : fail_errno(error, "cannot read %s", path);
    }
    int line = ini_parse_stream(read_line, &reader, take_setting, &reader);
    gpud_code code = ferror(reader.file) ? fail_errno(error, "cannot read %s", path) : GPUD_OK;
    fclose(reader.file);
    if (line > 0 && line != reader.bad_line) {
        return fail(error, GPUD_INVALID, "%s:%d: expected a line like 'key = value'", path, line);
    }
    if (reader.bad_line > 0) {
        return fail(error, GPUD_INVALID, "%s:%d: %s", path, reader.bad_line, reader.error.message);
    }
    return code;
}

gpud_code config_load(config *self, const char *path, bool private, gpud_error *error) {
    *self = (config){.admin_group = NO_GROUP};
    for (const setting *row = settings; row < settings + COUNT_OF(settings); row++) {
        if (row->initial != NULL) {
            TRY(config_set(self, row->key, row->initial, error));
        }
    }
    if (private) {
        TRY(config_set(self, "idle-exit", "5m", error));
    }
    if (path != NULL) {
        return read_file(self, path, true, error);
    }
    char usual[PATH_MAX] = SYSTEM_CONFIG;
    if ((private || geteuid() != 0) &&
        place_user_config(usual, private ? "local.conf" : "gpud.conf", NULL) != GPUD_OK) {
        return GPUD_OK;
    }
    return read_file(self, usual, false, error);
}

static gpud_code find_workers(char *out, gpud_error *error) {
    char program[PATH_MAX] = "";
    char folder[PATH_MAX];
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0) {
        return fail_errno(error, "cannot find gpud's own folder (set worker-dir)");
    }
    path_split(program, folder);
    return path_format(out, error, "%s/%s", folder, WORKERS_FROM_BIN);
}

gpud_code config_complete(config *self, gpud_error *error) {
    bool root = geteuid() == 0;
    if (self->state_dir[0] == '\0') {
        TRY(root ? path_format(self->state_dir, error, SYSTEM_STATE)
                 : place_user_state(self->state_dir, "daemon", error));
    }
    if (self->socket[0] == '\0') {
        TRY(root ? path_format(self->socket, error, SYSTEM_SOCKET)
                 : place_user_socket(self->socket, error));
    }
    return self->worker_dir[0] == '\0' ? find_workers(self->worker_dir, error) : GPUD_OK;
}
