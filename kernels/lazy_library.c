/* The loader's own search comes first, and then the toolkit's usual folder. */
#include "kernels/lazy_library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

static gpud_code load(lazy_library *self, gpud_error *error) {
    char usual[128];
    snprintf(usual, sizeof usual, "/usr/local/cuda/lib64/%s", self->file);
    void *handle = dlopen(self->file, RTLD_NOW);
    if (handle == NULL) {
        error_set(error, GPUD_UNSUPPORTED, "this operation needs %s on the daemon's host: %s",
                  self->file, dlerror());
        handle = dlopen(usual, RTLD_NOW);
    }
    for (size_t i = 0; handle != NULL && self->names[i] != NULL; i++) {
        void *function = dlsym(handle, self->names[i]);
        if (function == NULL) {
            return fail(error, GPUD_UNSUPPORTED, "%s is too old: it lacks %s", self->file,
                        self->names[i]);
        }
        memcpy((char *)self->functions + (i * sizeof function), (void *)&function, sizeof function);
    }
    return handle != NULL ? GPUD_OK : GPUD_UNSUPPORTED;
}

gpud_code lazy_library_load(lazy_library *self, gpud_error *error) {
    gpud_error problem;
    pthread_mutex_lock(&self->lock);
    self->loaded = self->loaded || load(self, &problem) == GPUD_OK;
    bool loaded = self->loaded;
    pthread_mutex_unlock(&self->lock);
    return loaded ? GPUD_OK : fail(error, GPUD_UNSUPPORTED, "%s", problem.message);
}
