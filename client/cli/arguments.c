/* getopt_long cannot serve here: an operation's options are known only to the daemon. They all
 * take a value, which is how one can be read before the daemon is asked. */
#include "client/cli/arguments.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

const option_spec option_specs[OPTION_COUNT] = {
    [OPTION_OUTPUT] = {"output", 'o', "FILE", "write the result to FILE, stdout (-) or @NAME"},
    [OPTION_DTYPE] = {"dtype", 0, "TYPE", "element type (default: raw float32, text float64)"},
    [OPTION_SHAPE] = {"shape", 0, "DIMS", "an input's shape, such as 512,512 (default: a vector)"},
    [OPTION_IN_FORMAT] = {"in-format", 0, "FORMAT",
                          "raw, npy, csv, tsv or text (default: by extension)"},
    [OPTION_DELIMITER] = {"delimiter", 0, "NAME", "in text: comma, semicolon, tab, space or bar"},
    [OPTION_DECIMAL] = {"decimal", 0, "MARK",
                        "in text: point or comma; the other groups thousands"},
    [OPTION_SKIP_ROWS] = {"skip-rows", 0, "N", "in text: pass over the first N lines"},
    [OPTION_INDEX_COLUMN] = {"index-column", 0, "yes|no",
                             "in text: whether the first column only labels the rows"},
    [OPTION_MISSING] = {"missing", 0, "VALUE",
                        "in text: what an empty cell stands for, such as nan"},
    [OPTION_OUT_FORMAT] = {"out-format", 0, "FORMAT",
                           "raw, npy, csv, tsv, text or json (default: by extension)"},
    [OPTION_OUT_DTYPE] = {"out-dtype", 0, "TYPE", "cast the result, as NumPy's astype does"},
    [OPTION_JOB_NAME] = {"job-name", 'J', "NAME", "name the job (default: its operation)"},
    [OPTION_VERIFY] = {"verify", 0, NULL, "compute it again on the CPU, and fail if that differs"},
    [OPTION_REPEAT] = {"repeat", 0, "N", "after a warm-up, time N runs"},
    [OPTION_WAIT] = {"wait", 'W', NULL, "wait for the job to end"},
    [OPTION_PARSABLE] = {"parsable", 0, NULL, "changes nothing: the id is always printed alone"},
    [OPTION_MINE] = {"mine", 0, NULL, "only your own jobs"},
    [OPTION_USER] = {"user", 'u', "USER", "only that user's jobs"},
    [OPTION_NAME] = {"name", 0, "NAME", "only jobs with that name"},
    [OPTION_STATE] = {"state", 0, "STATE", "only jobs in that state"},
    [OPTION_LIMIT] = {"limit", 0, "N", "at most N jobs"},
    [OPTION_VERBOSE] = {"verbose", 'v', NULL, "show more"},
    [OPTION_JSON] = {"json", 0, NULL, "print JSON"},
    [OPTION_SOCKET] = {"socket", 0, "PATH", "the daemon's socket (or set GPUD_SOCKET)"},
    [OPTION_LOCAL] = {"local", 0, NULL, "use a private daemon, started on demand"},
    [OPTION_HELP] = {"help", 'h', NULL, "print help"},
    [OPTION_VERSION] = {"version", 0, NULL, "print the version"},
};

static given_option read_long(char *word) {
    char *equals = strchr(word, '=');
    if (equals != NULL) {
        *equals = '\0';
    }
    given_option found = {0, word + 2, equals != NULL ? equals + 1 : NULL};
    while (found.id < OPTION_COUNT && strcmp(option_specs[found.id].name, found.name) != 0) {
        found.id++;
    }
    return found;
}

static gpud_code read_short(const char *word, given_option *found, gpud_error *error) {
    for (option_id id = 0; id < OPTION_COUNT; id++) {
        if (option_specs[id].letter == word[1]) {
            *found = (given_option){id, option_specs[id].name, word[2] != '\0' ? word + 2 : NULL};
            return GPUD_OK;
        }
    }
    return fail(error, GPUD_INVALID, "there is no option -%c; see 'gpuctl --help'", word[1]);
}

/* `*at` is left on the last word that the option used. */
static gpud_code read_option(char ***at, given_option *found, gpud_error *error) {
    char *word = **at;
    const char *next = (*at)[1];
    if (word[1] == '-') {
        *found = read_long(word);
    } else {
        TRY(read_short(word, found, error));
    }
    if (found->id != OPTION_OTHER && option_specs[found->id].value == NULL) {
        if (found->value != NULL) {
            return fail(error, GPUD_INVALID, "--%s takes no value", found->name);
        }
        found->value = "yes";
    }
    if (found->value == NULL && next != NULL && strncmp(next, "--", 2) != 0) {
        found->value = next;
        ++*at;
    }
    if (found->value == NULL && found->id != OPTION_OTHER) {
        return fail(error, GPUD_INVALID, "--%s needs a value: --%s %s", found->name, found->name,
                    option_specs[found->id].value);
    }
    return GPUD_OK;
}

gpud_code arguments_parse(arguments *self, int argc, char **argv, gpud_error *error) {
    *self = (arguments){.words = (char **)calloc((size_t)argc + 1, sizeof(char *)),
                        .options = calloc((size_t)argc + 1, sizeof(given_option))};
    if (self->words == NULL || self->options == NULL) {
        return fail_no_memory(error);
    }
    for (char **at = argv + (argc > 0); *at != NULL; at++) {
        const char *word = *at;
        if (strcmp(word, "--") == 0) {
            return fail(error, GPUD_INVALID,
                        "this gpuctl runs built-in operations, not commands; write a file that "
                        "starts with a dash as ./-name");
        }
        /* eval's expression may begin with a minus. */
        bool expression = self->word_count == 2 && strcmp(at[-1], "eval") == 0 && word[0] == '-' &&
                          word[1] != '-' && strcmp(word, "-o") != 0 && strcmp(word, "-J") != 0 &&
                          strcmp(word, "-h") != 0;
        if (!expression && word[0] == '-' && (word[1] == '-' || isalpha((unsigned char)word[1]))) {
            TRY(read_option(&at, &self->options[self->option_count++], error));
        } else {
            self->words[self->word_count++] = *at;
        }
    }
    return GPUD_OK;
}

void arguments_clear(arguments *self) {
    free((void *)self->words);
    free(self->options);
}

size_t arguments_count(const arguments *self, option_id id) {
    size_t count = 0;
    for (size_t i = 0; i < self->option_count; i++) {
        count += self->options[i].id == id;
    }
    return count;
}

const char *arguments_get_nth(const arguments *self, option_id id, size_t index) {
    for (size_t i = 0; i < self->option_count; i++) {
        if (self->options[i].id == id && index-- == 0) {
            return self->options[i].value;
        }
    }
    return NULL;
}

const char *arguments_get(const arguments *self, option_id id) {
    return arguments_get_nth(self, id, arguments_count(self, id) - 1);
}
