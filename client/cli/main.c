/* gpuctl: the table of verbs, and the help that is made from it. */
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "client/cli/verbs.h"
#include "proto/text.h"

#define ANY SIZE_MAX
#define COMMON (OPTION_BIT(SOCKET) | OPTION_BIT(LOCAL) | OPTION_BIT(HELP))
#define RESULT                                                                                     \
    (OPTION_BIT(OUTPUT) | OPTION_BIT(OUT_FORMAT) | OPTION_BIT(OUT_DTYPE) | OPTION_BIT(JSON))
#define TEXT                                                                                       \
    (OPTION_BIT(DELIMITER) | OPTION_BIT(DECIMAL) | OPTION_BIT(SKIP_ROWS) |                         \
     OPTION_BIT(INDEX_COLUMN) | OPTION_BIT(MISSING))
#define INPUT (TEXT | OPTION_BIT(DTYPE) | OPTION_BIT(SHAPE) | OPTION_BIT(IN_FORMAT))
#define JOB                                                                                        \
    (RESULT | INPUT | OPTION_BIT(JOB_NAME) | OPTION_BIT(VERIFY) | OPTION_BIT(REPEAT) |             \
     OPTION_BIT(OTHER))
#define FILTER                                                                                     \
    (OPTION_BIT(MINE) | OPTION_BIT(USER) | OPTION_BIT(NAME) | OPTION_BIT(STATE) | OPTION_BIT(JSON))

typedef struct verb {
    const char *name, *operands;
    size_t least, most;
    uint64_t options;
    verb_function *function;
    const char *summary, *details, *examples;
} verb;

static const verb verbs[] = {
    {"submit", "OP INPUT...", 1, ANY, JOB | OPTION_BIT(WAIT) | OPTION_BIT(PARSABLE), verb_submit,
     "Queue a job, and print its id",
     "The job and a copy of its inputs are on the daemon's disk before the id is\n"
     "printed. -o waits, and fetches the result. Ctrl-C only stops the waiting.\n"
     "Files are .npy, .csv, .tsv, .txt, or else raw. One raw file may hold both\n"
     "operands, one in each half. --dtype, --shape and the other options for inputs\n"
     "are given once for all, or once for each. 'gpuctl ops' lists the operations.",
     "  gpuctl submit vecadd data.bin\n"
     "  gpuctl submit vecadd a.bin b.bin --dtype int64 -o sum.bin\n"},
    {"run", "OP INPUT...", 1, ANY, JOB, verb_run, "Run a job now; Ctrl-C cancels it",
     "Nothing but its history is stored, so this is the fast way. Without -o the\n"
     "values are printed. Files are .npy, .csv, .tsv, .txt, or else raw; - is stdin.",
     "  gpuctl run vecadd data.bin\n"
     "  gpuctl run vecadd a.npy b.csv -o sum.npy\n"
     "  gpuctl run matadd a.bin b.bin --shape 512,512 -o sum.bin --verify\n"
     "  gpuctl run vecadd data.bin -o /dev/null --repeat 20\n"},
    {"status", "[ID...]", 0, ANY, OPTION_BIT(JSON), verb_status, "Show jobs, with their timings",
     "Without an id, lists your last few jobs and all that have not ended.",
     "  gpuctl status 17\n"
     "  gpuctl status 17 --json\n"},
    {"queue", "", 0, 0, FILTER | OPTION_BIT(LIMIT), verb_queue, "List running and waiting jobs",
     "The oldest come first.",
     "  gpuctl queue\n"
     "  gpuctl queue --mine --state PENDING\n"},
    {"history", "", 0, 0, FILTER | OPTION_BIT(LIMIT), verb_history, "List jobs that have ended",
     "The newest come first. A terminal gets 50 unless --limit says otherwise.",
     "  gpuctl history\n"
     "  gpuctl history --mine --state FAILED --json\n"},
    {"wait", "ID...", 1, ANY, OPTION_BIT(JSON), verb_wait, "Wait for jobs to end",
     "Exits with 0 if all of them completed, and 1 if not. It rides through a restart\n"
     "of the daemon, of up to a minute or GPUD_RECONNECT_TIMEOUT.",
     "  gpuctl wait 17 18\n"
     "  gpuctl wait \"$(gpuctl submit vecadd data.bin)\"\n"},
    {"result", "ID", 1, 1, RESULT, verb_result, "Fetch a submitted job's result",
     "Without -o the values are printed. A file appears whole or not at all.",
     "  gpuctl result 17\n"
     "  gpuctl result 17 -o sum.npy\n"
     "  gpuctl result 17 --out-format csv --out-dtype float32\n"},
    {"cancel", "[ID...]", 0, ANY, FILTER, verb_cancel, "Cancel jobs",
     "Give ids, or pick jobs with options, which pick among your own unless --user\n"
     "names someone else.",
     "  gpuctl cancel 17 18\n"
     "  gpuctl cancel --mine --state PENDING\n"},
    {"put", "NAME INPUT", 2, 2, INPUT, verb_put, "Store an array in the daemon",
     "Jobs can then read it as @NAME, and it stays on the GPU between them. It is\n"
     "private, counts against your quota, and survives a restart.",
     "  gpuctl put weights weights.npy\n"
     "  gpuctl run matmul @weights x.npy -o @y\n"},
    {"get", "NAME", 1, 1, RESULT, verb_get, "Fetch a named array",
     "Waits, if a job is still to make it. Without -o the values are printed.",
     "  gpuctl get y\n"
     "  gpuctl get y -o y.npy\n"},
    {"arrays", "", 0, 0, OPTION_BIT(JSON), verb_arrays, "List your named arrays",
     "DEVICE is where each is resident. Those that are not are loaded when needed.",
     "  gpuctl arrays\n"},
    {"rm", "NAME...", 1, ANY, 0, verb_remove, "Delete named arrays, or results",
     "job:ID is that job's result. Jobs already queued still get their inputs.",
     "  gpuctl rm weights\n"
     "  gpuctl rm job:17\n"},
    {"devices", "", 0, 0, OPTION_BIT(JSON) | OPTION_BIT(VERBOSE), verb_devices,
     "List the daemon's devices",
     "Memory in use is what running jobs have reserved, plus resident arrays.",
     "  gpuctl devices\n"
     "  gpuctl devices --json\n"},
    {"ops", "[OP]", 0, 1, OPTION_BIT(JSON), verb_ops, "List the operations, or describe one",
     "The list comes from the daemon.",
     "  gpuctl ops\n"
     "  gpuctl ops vecadd\n"},
};

static void print_options(uint64_t wanted) {
    puts("\nOptions:");
    for (option_id id = 0; id < OPTION_COUNT; id++) {
        const option_spec *spec = &option_specs[id];
        if (wanted & (UINT64_C(1) << id)) {
            char form[64] = "";
            if (spec->letter != 0) {
                text_append(form, sizeof form, "-%c, ", spec->letter);
            }
            text_append(form, sizeof form, "--%s %s", spec->name, spec->value ? spec->value : "");
            printf("  %-21s %s\n", form, spec->summary);
        }
    }
}

static void print_overview(void) {
    puts("Usage: gpuctl VERB [ARGUMENT...]\nRun array jobs on this host's GPUs, through gpud.\n");
    for (const verb *each = verbs; each < verbs + COUNT_OF(verbs); each++) {
        printf("  %-8s %-12s %s\n", each->name, each->operands, each->summary);
    }
    print_options(COMMON | OPTION_BIT(VERSION));
    puts("\nExamples:\n"
         "  gpuctl submit vecadd data.bin\n"
         "  gpuctl --local run vecadd a.bin b.bin -o sum.bin\n"
         "  gpuctl submit --help\n"
         "\nExit codes: 0 done; 1 a job did not complete; 2 bad usage or input;\n"
         "3 no daemon; 4 not allowed.");
}

static void print_help(const verb *chosen) {
    printf("Usage: gpuctl %s %s%s[OPTION...]\n%s.\n\n%s\n", chosen->name, chosen->operands,
           chosen->operands[0] != '\0' ? " " : "", chosen->summary, chosen->details);
    print_options(chosen->options | COMMON);
    printf("\nExamples:\n%s", chosen->examples);
}

static gpud_code find_verb(const char *name, const verb **found, gpud_error *error) {
    for (*found = verbs; *found < verbs + COUNT_OF(verbs); ++*found) {
        if (strcmp((*found)->name, name) == 0) {
            return GPUD_OK;
        }
    }
    return fail(error, GPUD_INVALID, "there is no verb '%s'; see 'gpuctl --help'", name);
}

static gpud_code check_usage(const session *self, const verb *chosen, gpud_error *error) {
    for (size_t i = 0; i < self->arguments.option_count; i++) {
        const given_option *option = &self->arguments.options[i];
        if (!((chosen->options | COMMON) & (UINT64_C(1) << option->id))) {
            return fail(error, GPUD_INVALID, "%s has no option --%s; see 'gpuctl %s --help'",
                        chosen->name, option->name, chosen->name);
        }
    }
    if (self->operand_count < chosen->least) {
        return fail(error, GPUD_INVALID, "%s needs %s; see 'gpuctl %s --help'", chosen->name,
                    chosen->operands, chosen->name);
    }
    if (self->operand_count > chosen->most) {
        return fail(error, GPUD_INVALID, "%s did not expect '%s'; see 'gpuctl %s --help'",
                    chosen->name, self->operands[chosen->most], chosen->name);
    }
    return GPUD_OK;
}

static gpud_code dispatch(session *self, gpud_error *error) {
    char **words = self->arguments.words;
    size_t count = self->arguments.word_count;
    bool help = session_option(self, OPTION_HELP) != NULL;
    if (count > 0 && strcmp(words[0], "help") == 0) {
        help = true;
        words++;
        count--;
    }
    if (session_option(self, OPTION_VERSION) != NULL) {
        printf("gpuctl %s\n", gpud_version());
        return GPUD_OK;
    }
    if (count == 0) {
        if (!help) {
            return fail(error, GPUD_INVALID, "give a verb, such as submit; see 'gpuctl --help'");
        }
        print_overview();
        return GPUD_OK;
    }
    const verb *chosen = NULL;
    TRY(find_verb(words[0], &chosen, error));
    if (help) {
        print_help(chosen);
        return GPUD_OK;
    }
    self->operands = words + 1;
    self->operand_count = count - 1;
    self->json = session_option(self, OPTION_JSON) != NULL;
    TRY(check_usage(self, chosen, error));
    TRY(session_connect(self, error));
    return chosen->function(self, error);
}

int main(int argc, char **argv) {
    signal(SIGXFSZ, SIG_IGN); /* so that a file over the user's size limit is an error message */
    session self = {0};
    gpud_error error;
    if (arguments_parse(&self.arguments, argc, argv, &error) != GPUD_OK ||
        dispatch(&self, &error) != GPUD_OK) {
        session_report(&self, &error);
    }
    return session_end(&self);
}
