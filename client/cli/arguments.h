/* gpuctl's command line. Options may stand anywhere, and are never abbreviated, so that adding one
 * cannot change what an old command line means. */
#ifndef CLIENT_CLI_ARGUMENTS_H
#define CLIENT_CLI_ARGUMENTS_H

#include <stdbool.h>

#include "proto/error.h"

typedef enum option_id {
    OPTION_OUTPUT,
    OPTION_DTYPE,
    OPTION_SHAPE,
    OPTION_IN_FORMAT,
    OPTION_DELIMITER,
    OPTION_DECIMAL,
    OPTION_SKIP_ROWS,
    OPTION_INDEX_COLUMN,
    OPTION_MISSING,
    OPTION_OUT_FORMAT,
    OPTION_OUT_DTYPE,
    OPTION_JOB_NAME,
    OPTION_VERIFY,
    OPTION_REPEAT,
    OPTION_WAIT,
    OPTION_PARSABLE,
    OPTION_MINE,
    OPTION_USER,
    OPTION_NAME,
    OPTION_STATE,
    OPTION_LIMIT,
    OPTION_VERBOSE,
    OPTION_JSON,
    OPTION_SOCKET,
    OPTION_LOCAL,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_OTHER, /* not gpuctl's, so perhaps an operation's */
} option_id;

#define OPTION_COUNT OPTION_OTHER

#define OPTION_BIT(name) (UINT64_C(1) << OPTION_##name)

typedef struct option_spec {
    const char *name;
    char letter;
    const char *value; /* a placeholder, or NULL if it takes none */
    const char *summary;
} option_spec;

extern const option_spec option_specs[OPTION_COUNT];

typedef struct given_option {
    option_id id;
    const char *name;  /* without its dashes */
    const char *value; /* "yes" for a flag; NULL if an OPTION_OTHER lacks one */
} given_option;

typedef struct arguments {
    char **words; /* the verb, then its operands */
    size_t word_count;
    given_option *options;
    size_t option_count;
} arguments;

/* It points into `argv`, and cuts --name=value in two. */
gpud_code arguments_parse(arguments *self, int argc, char **argv, gpud_error *error);
void arguments_clear(arguments *self);

/* The last value given, or NULL. */
const char *arguments_get(const arguments *self, option_id id);
size_t arguments_count(const arguments *self, option_id id);
/* The value given `index` times after the first. */
const char *arguments_get_nth(const arguments *self, option_id id, size_t index);

#endif
