/* Opens users' files, with the user's own rights. */
#include "client/lib/arrays/source.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "proto/files.h"

static gpud_code copy_to_end(int from, int to, const char *name, gpud_error *error) {
    char block[1 << 16];
    for (;;) {
        ssize_t got = read(from, block, sizeof block);
        if (got == 0) {
            return GPUD_OK;
        }
        if (got < 0 && errno != EINTR) {
            return fail_errno(error, "cannot read %s", name);
        }
        TRY(file_write(to, block, got > 0 ? (uint64_t)got : 0, TEMPORARY_FILE_NAME, error));
    }
}

static gpud_code replace_with_copy(source *self, gpud_error *error) {
    int stream = self->fd;
    self->fd = -1;
    gpud_code code = temporary_file_open(&self->fd, error);
    if (code == GPUD_OK) {
        code = copy_to_end(stream, self->fd, self->name, error);
    }
    close(stream);
    if (code == GPUD_OK && fstat(self->fd, &self->status) != 0) {
        return fail_errno(error, "cannot read %s", self->name);
    }
    return code;
}

gpud_code source_open(source *self, const char *path, gpud_error *error) {
    bool standard = strcmp(path, "-") == 0;
    *self = (source){.name = standard ? "standard input" : path};
    self->fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                        : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (self->fd < 0 || fstat(self->fd, &self->status) != 0) {
        return fail_errno(error, "cannot read %s", self->name);
    }
    mode_t mode = self->status.st_mode;
    if (S_ISREG(mode) && self->status.st_size > 0) { /* the files in /proc claim to be empty */
        off_t position = lseek(self->fd, 0, SEEK_CUR);
        self->start =
            position > 0 ? min_u64((uint64_t)position, (uint64_t)self->status.st_size) : 0;
    } else if (S_ISREG(mode) || S_ISFIFO(mode) || S_ISSOCK(mode) ||
               (standard && isatty(self->fd))) {
        TRY(replace_with_copy(self, error));
    } else {
        return fail(error, GPUD_INVALID, "%s is a %s; give a file or a pipe", self->name,
                    S_ISDIR(mode) ? "folder" : "device");
    }
    self->bytes = (uint64_t)self->status.st_size - self->start;
    return GPUD_OK;
}

void source_close(source *self) {
    file_close(&self->fd);
}

gpud_code source_read(const source *self, uint64_t offset, void *data, uint64_t length,
                      gpud_error *error) {
    return file_read_at(self->fd, data, length, self->start + offset, self->name, error);
}

gpud_code source_view(const source *self, const gpud_array_type *type, const char *label,
                      uint64_t offset, gpud_array **out, gpud_error *error) {
    TRY(array_create_in_file(type, label, self->fd, self->start + offset, out, error));
    (*out)->watched = true;
    (*out)->opened = self->status;
    return GPUD_OK;
}
