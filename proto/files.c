/* Thin wrappers that retry short and interrupted calls, and put the file's name in errors. */
#include "proto/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "proto/units.h"

gpud_code file_read_at(int fd, void *data, uint64_t length, uint64_t offset, const char *name,
                       gpud_error *error) {
    for (uint64_t done = 0; done < length;) {
        ssize_t got = pread(fd, (char *)data + done, length - done, (off_t)(offset + done));
        if (got == 0) {
            return fail(error, GPUD_IO, "%s became shorter while it was being read", name);
        }
        if (got < 0 && errno != EINTR) {
            return fail_errno(error, "cannot read %s", name);
        }
        done += got > 0 ? (uint64_t)got : 0;
    }
    return GPUD_OK;
}

gpud_code file_write_at(int fd, const void *data, uint64_t length, uint64_t offset,
                        const char *name, gpud_error *error) {
    for (uint64_t done = 0; done < length;) {
        ssize_t put = pwrite(fd, (const char *)data + done, length - done, (off_t)(offset + done));
        if (put < 0 && errno != EINTR) {
            return fail_errno(error, "cannot write %s", name);
        }
        done += put > 0 ? (uint64_t)put : 0;
    }
    return GPUD_OK;
}

gpud_code file_write(int fd, const void *data, uint64_t length, const char *name,
                     gpud_error *error) {
    for (uint64_t done = 0; done < length;) {
        ssize_t put = write(fd, (const char *)data + done, length - done);
        if (put < 0 && errno == EAGAIN) {
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        } else if (put < 0 && errno != EINTR) {
            return fail_errno(error, "cannot write %s", name);
        }
        done += put > 0 ? (uint64_t)put : 0;
    }
    return GPUD_OK;
}

gpud_code file_reserve(int fd, uint64_t length, const char *name, gpud_error *error) {
    while (length > 0 && fallocate(fd, 0, 0, (off_t)length) != 0) {
        if (errno == EOPNOTSUPP || errno == ENOSYS) {
            break;
        }
        if (errno != EINTR) {
            return fail_errno(error, "cannot write %s to %s", format_bytes(length).text, name);
        }
    }
    return GPUD_OK;
}

void file_close(int *fd) {
    if (*fd >= 0) {
        close(*fd);
        *fd = -1;
    }
}

static gpud_code make_one_folder(const char *path, mode_t mode, gpud_error *error) {
    struct stat status;
    if (stat(path, &status) == 0) {
        return S_ISDIR(status.st_mode) ? GPUD_OK
                                       : fail(error, GPUD_INVALID, "%s is not a folder", path);
    }
    if (mkdir(path, mode) != 0) {
        return errno == EEXIST ? GPUD_OK : fail_errno(error, "cannot make the folder %s", path);
    }
    if (chmod(path, mode) != 0) {
        return fail_errno(error, "cannot set the mode of %s", path);
    }
    char parent[PATH_MAX];
    path_split(path, parent);
    int fd = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0) {
        fsync(fd);
        close(fd);
    }
    return GPUD_OK;
}

gpud_code folder_make(const char *path, mode_t mode, gpud_error *error) {
    char partial[PATH_MAX];
    TRY(path_format(partial, error, "%s/", path));
    for (char *slash = strchr(partial + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        TRY(make_one_folder(partial, mode, error));
        *slash = '/';
    }
    return GPUD_OK;
}

bool folder_is_remote(const char *path) {
    static const uint32_t remote[] = {
        NFS_SUPER_MAGIC,       SMB_SUPER_MAGIC,         0xff534d42 /* CIFS */,
        0xfe534d42 /* SMB2 */, 0x0bd00bd0 /* Lustre */, 0x47504653 /* GPFS */,
        0x00c36400 /* Ceph */, 0x19830326 /* BeeGFS */,
    };
    char existing[PATH_MAX];
    snprintf(existing, sizeof existing, "%s", path);
    struct statfs status;
    while (statfs(existing, &status) != 0) {
        char *slash = strrchr(existing, '/');
        if (slash == NULL) {
            return false;
        }
        *slash = '\0';
    }
    for (size_t i = 0; i < COUNT_OF(remote); i++) {
        if ((uint32_t)status.f_type == remote[i]) {
            return true;
        }
    }
    return false;
}

gpud_code path_format(char *out, gpud_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(out, PATH_MAX, format, arguments);
    va_end(arguments);
    if (length < 0 || length >= PATH_MAX) {
        return fail(error, GPUD_INVALID, "the path %.80s... is too long", out);
    }
    return GPUD_OK;
}

const char *path_split(const char *path, char *out) {
    const char *slash = strrchr(path, '/');
    if (slash == NULL) {
        snprintf(out, PATH_MAX, ".");
        return path;
    }
    snprintf(out, PATH_MAX, "%.*s", slash == path ? 1 : (int)(slash - path), path);
    return slash + 1;
}
