/* Reads an array and delivers it as a job's result would be, with no daemon, so that tests reach
 * every format and type: convert_array IN OUT [NAME=VALUE...]. A name that starts with "out-" is an
 * option of the output. */
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "client/lib/arrays/output.h"

#define MOST_OPTIONS 16

/* Last part first, since a result's parts come in any order. */
static gpud_code deliver(const gpud_array *input, gpud_output *output, gpud_error *error) {
    static char part[1 << 16];
    gpud_array *target = NULL;
    TRY(output_begin(output, &input->type, &target, error));
    for (uint64_t end = array_bytes(&input->type); end > 0;) {
        uint64_t length = min_u64(end, sizeof part);
        end -= length;
        TRY(gpud_array_read(input, end, part, length, error));
        TRY(array_write(target, end, part, length, error));
    }
    return output_finish(output, error);
}

static void print_notes(const gpud_array *array) {
    for (size_t i = 0; gpud_array_note(array, i) != NULL; i++) {
        fprintf(stderr, "%s\n", gpud_array_note(array, i));
    }
}

int main(int argc, char **argv) {
    const char *options[2][(2 * MOST_OPTIONS) + 1] = {{NULL}};
    size_t counts[2] = {0};
    if (argc < 3 || argc > 3 + MOST_OPTIONS) {
        return 1;
    }
    setlocale(LC_ALL, "");
    for (int i = 3; i < argc; i++) {
        bool out = strncmp(argv[i], "out-", 4) == 0;
        options[out][counts[out]++] = strsep(&argv[i], "=") + (out ? 4 : 0);
        options[out][counts[out]++] = argv[i];
    }
    gpud_array *input = NULL;
    gpud_output *output = NULL;
    gpud_error error;
    bool done = gpud_array_open(argv[1], options[0], &input, &error) == GPUD_OK &&
                gpud_output_to_file(argv[2], options[1], &output, &error) == GPUD_OK &&
                deliver(input, output, &error) == GPUD_OK;
    if (done) {
        print_notes(input);
        print_notes(gpud_output_array(output));
    } else {
        fprintf(stderr, "%s\n", error.message);
    }
    gpud_output_free(output);
    gpud_array_free(input);
    return done ? 0 : 2;
}
