/* Replacing a file keeps its mode and follows symbolic links, as writing over it would. */
#include "client/lib/arrays/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/files.h"

#define MOST_LINKS 40

static bool names_a_descriptor(const char *path) {
    static const char *const prefixes[] = {"/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (strncmp(path, prefixes[i], strlen(prefixes[i])) == 0) {
            return true;
        }
    }
    return false;
}

static gpud_code open_in_place(draft *self, gpud_error *error) {
    bool inherited = names_a_descriptor(self->path);
    self->fd = open(self->path, O_WRONLY | O_CLOEXEC | O_NOCTTY | (inherited ? O_APPEND : 0));
    if (self->fd < 0) {
        return fail_errno(error, "cannot write %s", self->path);
    }
    self->kind = inherited || lseek(self->fd, 0, SEEK_CUR) < 0 ? DRAFT_STREAM : DRAFT_DEVICE;
    return GPUD_OK;
}

/* Unlike realpath, this also follows a link to a file that does not exist yet. */
static gpud_code find_place(draft *self, gpud_error *error) {
    char path[PATH_MAX];
    char folder[PATH_MAX];
    memcpy(path, self->path, sizeof path);
    for (int links = 0;; links++) {
        char target[PATH_MAX] = "";
        const char *name = path_split(path, folder);
        if (links == MOST_LINKS || name[0] == '\0' || strlen(name) > NAME_MAX) {
            return fail(error, GPUD_INVALID, "'%s' cannot be a file's name", self->path);
        }
        if (readlink(path, target, sizeof target - 1) < 0) {
            memcpy(self->name, name, strlen(name) + 1);
            break;
        }
        TRY(path_format(path, error, "%s/%s", target[0] == '/' ? "" : folder, target));
    }
    self->folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return self->folder >= 0 ? GPUD_OK : fail_errno(error, "cannot write %s", self->path);
}

static void choose_temporary_name(draft *self) {
    snprintf(self->temporary, sizeof self->temporary, ".gpud-%x-%" PRIx64 ".part",
             (unsigned)gettid(), monotonic_ns());
}

static gpud_code create(draft *self, gpud_error *error) {
    if (access("/proc/version", F_OK) == 0) { /* name_unnamed may need /proc */
        self->fd = openat(self->folder, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    }
    if (self->fd < 0) {
        choose_temporary_name(self);
        self->fd =
            openat(self->folder, self->temporary, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
    }
    if (self->fd < 0) {
        self->temporary[0] = '\0';
        return fail_errno(error, "cannot write %s", self->path);
    }
    return GPUD_OK;
}

gpud_code draft_open(draft *self, const char *path, gpud_error *error) {
    *self = (draft){.fd = -1, .folder = -1};
    TRY(path_format(self->path, error, "%s", path));
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && (!S_ISREG(old.st_mode) || names_a_descriptor(path))) {
        return open_in_place(self, error);
    }
    if (exists && faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0) {
        return fail_errno(error, "cannot write %s", path);
    }
    TRY(find_place(self, error));
    TRY(create(self, error));
    if (exists) {
        int ignored = fchown(self->fd, old.st_uid, old.st_gid); /* it may not be ours to give */
        (void)ignored;
        fchmod(self->fd, old.st_mode & 0777);
    }
    return GPUD_OK;
}

/* The first way is quicker, but takes a privilege before Linux 6.10. */
static bool name_unnamed(const draft *self, const char *name) {
    char unnamed[32];
    snprintf(unnamed, sizeof unnamed, "/proc/self/fd/%d", self->fd);
    return linkat(self->fd, "", self->folder, name, AT_EMPTY_PATH) == 0 ||
           linkat(AT_FDCWD, unnamed, self->folder, name, AT_SYMLINK_FOLLOW) == 0;
}

gpud_code draft_publish(draft *self, gpud_error *error) {
    if (self->kind != DRAFT_FILE) {
        return GPUD_OK;
    }
    /* A network file system reports failed writes only when a descriptor is closed. */
    int copy = fcntl(self->fd, F_DUPFD_CLOEXEC, 0);
    if (copy < 0 || close(copy) != 0) {
        return fail_errno(error, "cannot write %s", self->path);
    }
    if (self->temporary[0] == '\0') {
        if (name_unnamed(self, self->name)) {
            return GPUD_OK;
        }
        choose_temporary_name(self);
        if (!name_unnamed(self, self->temporary)) {
            self->temporary[0] = '\0';
            return fail_errno(error, "cannot write %s", self->path);
        }
    }
    if (renameat(self->folder, self->temporary, self->folder, self->name) != 0) {
        return fail_errno(error, "cannot write %s", self->path);
    }
    self->temporary[0] = '\0';
    return GPUD_OK;
}

void draft_close(draft *self) {
    file_close(&self->fd);
    if (self->temporary[0] != '\0') {
        unlinkat(self->folder, self->temporary, 0);
        self->temporary[0] = '\0';
    }
    file_close(&self->folder);
}
