/* libgpud from a program, on arrays in memory, with a private daemon in the current folder. */
#include "tests/unit/unit.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/lib/gpud.h"

#define MOST 1000003

static gpud_client *client;
static gpud_error error;

static int connect_privately(void **state) {
    (void)state;
    char folder[PATH_MAX];
    mkdir("gpud", 0700);
    FILE *settings = fopen("gpud/local.conf", "w");
    if (settings == NULL) {
        return -1;
    }
    fputs("devices = cpu\nidle-exit = 200ms\n", settings);
    if (fclose(settings) != 0 || getcwd(folder, sizeof folder) == NULL) {
        return -1;
    }
    setenv("XDG_CONFIG_HOME", folder, 1);
    setenv("XDG_STATE_HOME", folder, 1);
    return (int)gpud_connect_local(&client, &error);
}

static int disconnect(void **state) {
    (void)state;
    gpud_close(client);
    return 0;
}

/* Adds 0, 1, 2 ... to itself. */
static gpud_code double_values(uint64_t count, bool durable) {
    static int32_t values[MOST];
    static int32_t sums[MOST];
    for (uint64_t i = 0; i < count; i++) {
        values[i] = (int32_t)i;
        sums[i] = -1;
    }
    gpud_array *array = NULL;
    gpud_request *request = NULL;
    gpud_output *output = NULL;
    gpud_job *job = NULL;
    gpud_job *ended = NULL;
    assert_ok(gpud_array_wrap(&(gpud_array_type){GPUD_INT32, 1, {count}}, values, &array, &error));
    assert_ok(gpud_request_create("vecadd", &request, &error));
    assert_ok(gpud_request_add_input(request, array, &error));
    assert_ok(gpud_request_add_input(request, array, &error));
    assert_ok(gpud_output_to_array(NULL, &output, &error));
    gpud_code code = durable ? gpud_submit(client, request, NULL, &job, &error)
                             : gpud_run(client, request, output, &job, &error);
    if (code == GPUD_OK && durable) {
        assert_ok(gpud_wait(client, job->id, &ended, &error));
        assert_ok(gpud_job_check(ended, &error));
        assert_ok(gpud_result(client, job->id, output, &error));
    }
    if (code == GPUD_OK) {
        assert_ok(gpud_array_read(gpud_output_array(output), 0, sums, 4 * count, &error));
        for (uint64_t i = 0; i < count; i++) {
            assert_int_equal(sums[i], 2 * i);
        }
    } else {
        assert_null(gpud_output_array(output));
    }
    gpud_job_free(job);
    gpud_job_free(ended);
    gpud_output_free(output);
    gpud_request_free(request);
    gpud_array_free(array);
    return code;
}

TEST(one_connection_serves_jobs_of_growing_and_shrinking_size) {
    const uint64_t counts[] = {5, 20000, 20001, MOST, 0, 70000};
    for (size_t i = 0; i < sizeof counts / sizeof counts[0]; i++) {
        assert_ok(double_values(counts[i], false));
        assert_ok(double_values(counts[i], true));
    }
}

TEST(a_client_works_again_after_an_interruption) {
    gpud_interrupt(client);
    assert_int_equal(double_values(MOST, false), GPUD_INTERRUPTED);
    assert_ok(double_values(MOST, false));
}

TEST(an_unknown_option_is_an_error) {
    gpud_array *array = NULL;
    assert_int_equal(gpud_array_open("x", (const char *[]){"type", "int32", NULL}, &array, &error),
                     GPUD_INVALID);
    assert_contains(error.message, "'type'");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_connection_serves_jobs_of_growing_and_shrinking_size),
        cmocka_unit_test(a_client_works_again_after_an_interruption),
        cmocka_unit_test(an_unknown_option_is_an_error),
    };
    return cmocka_run_group_tests(tests, connect_privately, disconnect);
}
