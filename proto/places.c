/* Follows the XDG base directory rules, under which a relative path counts as unset. */
#include "proto/places.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "proto/files.h"

static const char *absolute_variable(const char *name) {
    const char *value = getenv(name);
    return value != NULL && value[0] == '/' ? value : NULL;
}

static gpud_code xdg_path(char *out, const char *variable, const char *under_home, const char *name,
                          gpud_error *error) {
    const char *base = absolute_variable(variable);
    if (base != NULL) {
        return path_format(out, error, "%s/gpud/%s", base, name);
    }
    const char *home = absolute_variable("HOME");
    if (home == NULL) {
        return fail(error, GPUD_INVALID, "neither HOME nor %s is set; set one of them", variable);
    }
    return path_format(out, error, "%s/%s/gpud/%s", home, under_home, name);
}

gpud_code place_user_config(char *out, const char *name, gpud_error *error) {
    return xdg_path(out, "XDG_CONFIG_HOME", ".config", name, error);
}

gpud_code place_user_state(char *out, const char *name, gpud_error *error) {
    return xdg_path(out, "XDG_STATE_HOME", ".local/state", name, error);
}

gpud_code place_user_socket(char *out, gpud_error *error) {
    const char *runtime = absolute_variable("XDG_RUNTIME_DIR");
    return runtime != NULL ? path_format(out, error, "%s/gpud/gpud.sock", runtime)
                           : place_user_state(out, "gpud.sock", error);
}

/* A path that is too long is reached through an open descriptor of its folder. */
static int use_address(int fd, const char *path, bool binding) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const int room = (int)sizeof address.sun_path;
    int folder = -1;
    int length = snprintf(address.sun_path, (size_t)room, "%s", path);
    if (length >= room) {
        char parent[PATH_MAX];
        const char *name = path_split(path, parent);
        folder = open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC);
        if (folder < 0) {
            return -1;
        }
        length = snprintf(address.sun_path, (size_t)room, "/proc/self/fd/%d/%s", folder, name);
    }
    int result = -1;
    errno = length == 0 ? ENOENT : ENAMETOOLONG;
    if (length > 0 && length < room) {
        const struct sockaddr *generic = (const struct sockaddr *)&address;
        result = binding ? bind(fd, generic, sizeof address) : connect(fd, generic, sizeof address);
    }
    int saved = errno;
    file_close(&folder);
    errno = saved;
    return result;
}

int socket_connect(int fd, const char *path) {
    return use_address(fd, path, false);
}

int socket_bind(int fd, const char *path) {
    return use_address(fd, path, true);
}
