/* The private daemon of --local. Its socket is in its state folder, so that every login, cron job
 * and container of the user's finds the same daemon for the same jobs. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/lib/client.h"
#include "proto/files.h"
#include "proto/places.h"

gpud_code local_find_socket(char *path, gpud_error *error) {
    char folder[PATH_MAX];
    TRY(place_user_state(folder, "local", error));
    if (folder_is_remote(folder)) { /* where neither the database nor a socket works */
        TRY(path_format(folder, error, "/var/tmp/gpud-%u", (unsigned)geteuid()));
    }
    TRY(folder_make(folder, 0700, error));
    struct stat status;
    if (lstat(folder, &status) != 0 || status.st_uid != geteuid() ||
        (S_ISDIR(status.st_mode) && (status.st_mode & 0077) != 0)) {
        return fail(error, GPUD_DENIED,
                    "%s must be yours alone; make it so, or set XDG_STATE_HOME to a local folder",
                    folder);
    }
    return path_format(path, error, "%s/gpud.sock", folder);
}

/* The one that was installed with this library. PATH is a last resort, since an unrelated program
 * is also called gpud. */
static void find_daemon(char *program) {
    static const char anchor = 0;
    Dl_info library;
    char folder[PATH_MAX];
    char own[PATH_MAX] = "";
    const char *to_bin = ".";
    if (dladdr(&anchor, &library) != 0 && strstr(library.dli_fname, "/libgpud.so") != NULL) {
        path_format(own, NULL, "%s", library.dli_fname);
        to_bin = BIN_FROM_LIB;
    } else if (readlink("/proc/self/exe", own, sizeof own - 1) < 0) { /* linked into gpuctl */
        own[0] = '\0';
    }
    path_split(own, folder);
    if (own[0] != '\0' && path_format(program, NULL, "%s/%s/gpud", folder, to_bin) == GPUD_OK &&
        access(program, X_OK) == 0) {
        return;
    }
    path_format(program, NULL, "gpud");
}

static int spawn(char *const *arguments, int error_pipe, pid_t *child) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, error_pipe, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int number = posix_spawnp(child, arguments[0], &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return number;
}

/* Reads to the end, and keeps the start of what was said, without its last newline. */
static void read_words(int fd, char *words, size_t size) {
    size_t used = 0;
    for (;;) {
        char block[256];
        ssize_t got = read(fd, block, sizeof block);
        if (got == 0 || (got < 0 && errno != EINTR)) {
            break;
        }
        size_t kept = got > 0 ? min_u64((uint64_t)got, size - 1 - used) : 0;
        memcpy(words + used, block, kept);
        used += kept;
    }
    words[used - (used > 0 && words[used - 1] == '\n')] = '\0';
}

gpud_code local_start_daemon(const char *socket_path, gpud_error *error) {
    char program[PATH_MAX];
    char folder[PATH_MAX];
    find_daemon(program);
    path_split(socket_path, folder);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        return fail_errno(error, "cannot start a private daemon");
    }
    pid_t child = 0;
    char *arguments[] = {program,    "--private",         "--state-dir", folder,
                         "--socket", (char *)socket_path, NULL};
    int number = spawn(arguments, ends[1], &child);
    close(ends[1]);
    char words[sizeof error->message];
    read_words(ends[0], words, sizeof words);
    close(ends[0]);
    if (number != 0) {
        errno = number;
        return fail_errno(error, "cannot start a private daemon, %s", program);
    }
    int status = 0; /* stays so if the caller ignores SIGCHLD; connecting will tell */
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    if (status == 0) {
        return GPUD_OK;
    }
    bool taken = WIFEXITED(status) && WEXITSTATUS(status) == EXIT_ALREADY_RUNNING;
    gpud_code code = taken ? GPUD_UNREACHABLE : GPUD_IO;
    return fail(error, code, "the private daemon did not start: %s", words);
}
