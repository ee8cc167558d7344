/* A shared library that is loaded when an operation first needs it. cuBLAS alone would add a good
 * part of a second to every worker's start, and a host that lacks one can still run the rest. */
#ifndef KERNELS_LAZY_LIBRARY_H
#define KERNELS_LAZY_LIBRARY_H

#include <pthread.h>
#include <stdbool.h>

#include "proto/error.h"

typedef struct lazy_library {
    const char *file;
    const char *const *names; /* of its functions, ending in NULL */
    void *functions;          /* a structure of their pointers, in that order */
    pthread_mutex_t lock;
    bool loaded;
} lazy_library;

#define LAZY_STRING(text) #text
#define LAZY_NAME(function) LAZY_STRING(function),
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a member's name
#define LAZY_MEMBER(function) __typeof__(function) *function;

/* Defines `name`, a structure of the functions that EACH lists, and `name_library`. */
#define LAZY_LIBRARY(name, file, EACH)                                                             \
    static struct {                                                                                \
        EACH(LAZY_MEMBER)                                                                          \
    }(name);                                                                                       \
    static const char *const name##_names[] = {EACH(LAZY_NAME) NULL};                              \
    static lazy_library name##_library = {file, name##_names, &(name), PTHREAD_MUTEX_INITIALIZER}

#define LAZY_VERSIONED(file, major) file "." LAZY_STRING(major)

gpud_code lazy_library_load(lazy_library *self, gpud_error *error);

#endif
