/* Every file in the state folder is private to the daemon's user, by the umask. The folder itself
 * is not, so that the socket may be in it. */
#include "daemon/startup.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proto/bounds.h"
#include "proto/files.h"

/* A daemon that was just killed may take a moment to let go of its lock. */
#define LOCK_TRIES 50
#define LOCK_PAUSE_US 10000
#define LONGEST_PRIVATE_LOG MIB

void startup_prepare_process(void) {
    for (int fd = 0; fd >= 0 && fd <= STDERR_FILENO;) { /* a closed stderr must not become a file */
        fd = open("/dev/null", O_RDWR);
        if (fd > STDERR_FILENO) {
            close(fd);
        }
    }
    umask(0077);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    setenv("UV_THREADPOOL_SIZE", "16", 0);        /* its threads spend their time in fsync */
    setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 0); /* workers then count as nvidia-smi does */
}

static gpud_code make_state_folder(const config *settings, gpud_error *error) {
    const char *path = settings->state_dir;
    if (folder_is_remote(path)) {
        return fail(error, GPUD_INVALID,
                    "%s is on a network file system, where the database is not safe; choose a "
                    "--state-dir on a local disk",
                    path);
    }
    bool existed = access(path, F_OK) == 0;
    TRY(folder_make(path, 0755, error));
    const struct passwd *owner = settings->user[0] != '\0' ? getpwnam(settings->user) : NULL;
    if (!existed && owner != NULL && chown(path, owner->pw_uid, owner->pw_gid) != 0) {
        return fail_errno(error, "cannot give %s to %s", path, settings->user);
    }
    return GPUD_OK;
}

gpud_code startup_lock_state(const config *settings, int *lock, gpud_error *error) {
    const char *path = settings->state_dir;
    TRY(make_state_folder(settings, error));
    *lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    /* Anyone who can read a folder can lock it, so the lock is on a file that only we can. */
    int file = *lock < 0
                   ? -1
                   : openat(*lock, "gpud.lock", O_RDONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (file < 0) {
        return fail_errno(error, "cannot lock %s", path);
    }
    close(*lock);
    *lock = file;
    for (int tries = 1; flock(file, LOCK_EX | LOCK_NB) != 0; tries++) {
        if (errno != EWOULDBLOCK) {
            return fail_errno(error, "cannot lock %s", path);
        }
        if (tries == LOCK_TRIES) {
            return fail(error, GPUD_DENIED,
                        "another gpud is using %s; stop it, or choose another --state-dir", path);
        }
        usleep(LOCK_PAUSE_US);
    }
    return GPUD_OK;
}

gpud_code startup_drop_root(const config *settings, gpud_error *error) {
    const char *name = settings->user;
    const struct passwd *entry = name[0] != '\0' ? getpwnam(name) : NULL;
    if (name[0] == '\0' || (entry != NULL && entry->pw_uid == geteuid())) {
        return GPUD_OK;
    }
    if (entry == NULL) {
        return fail(error, GPUD_INVALID, "there is no user '%s'", name);
    }
    uid_t uid = entry->pw_uid;
    gid_t gid = entry->pw_gid;
    if (initgroups(name, gid) != 0 || setresgid(gid, gid, gid) != 0 ||
        setresuid(uid, uid, uid) != 0) {
        return fail_errno(error, "cannot become %s (that takes root)", name);
    }
    if (access(settings->state_dir, R_OK | W_OK | X_OK) != 0) {
        return fail(error, GPUD_INVALID, "%s cannot write to %s; run 'chown -R %s %s'", name,
                    settings->state_dir, name, settings->state_dir);
    }
    return GPUD_OK;
}

static int parent_pipe = -1;
static char private_log[PATH_MAX];

gpud_code startup_detach(const config *settings, gpud_error *error) {
    TRY(path_format(private_log, error, "%s/gpud.log", settings->state_dir));
    closefrom(STDERR_FILENO + 1); /* the client's pipes must not be held open */
    int ends[2];
    pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0) {
        return fail_errno(error, "cannot go into the background");
    }
    if (child == 0) {
        close(ends[0]);
        parent_pipe = ends[1];
        setsid();
        return chdir("/") == 0 ? GPUD_OK : fail_errno(error, "cannot leave the current folder");
    }
    close(ends[1]);
    char ready = 0;
    int status = 0;
    if (read(ends[0], &ready, 1) != 1) {
        _exit(waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : 1);
    }
    _exit(EXIT_SUCCESS);
}

void startup_report_detached(void) {
    struct stat status;
    bool too_long =
        stat(private_log, &status) == 0 && (uint64_t)status.st_size > LONGEST_PRIVATE_LOG;
    int log = open(private_log, O_WRONLY | O_CREAT | O_APPEND | (too_long ? O_TRUNC : 0), 0600);
    dup2(log >= 0 ? log : STDOUT_FILENO, STDERR_FILENO);
    file_close(&log);
    file_write(parent_pipe, "", 1, "the parent", NULL);
    file_close(&parent_pipe);
}
