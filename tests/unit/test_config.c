/* The config file and the list of devices. */
#include "tests/unit/unit.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "daemon/config.h"
#include "proto/bounds.h"

static config settings;
static gpud_error error;

static gpud_code load(const char *text) {
    int fd = memfd_create("config", 0);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    assert_int_equal(write(fd, text, strlen(text)), strlen(text));
    gpud_code code = config_load(&settings, path, false, &error);
    close(fd);
    return code;
}

TEST(a_file_is_read_as_people_write_it) {
    assert_ok(load("\xef\xbb\xbf# a comment\r\n\r\nstreams=3\r\n  result-age = 2h  # why\r\n"
                   "state-dir = \"/srv/a b\"\nsocket = /run/a#b ; why"));
    assert_int_equal(settings.streams, 3);
    assert_int_equal(settings.result_age_ms, 7200000);
    assert_string_equal(settings.state_dir, "/srv/a b");
    assert_string_equal(settings.socket, "/run/a#b");
    assert_int_equal(settings.min_free_space, 256 * MIB);
}

TEST(a_bad_file_names_its_line) {
    char long_line[400] = "socket = ";
    memset(long_line + strlen(long_line), 'x', 300);
    const char *cases[][2] = {
        {"\n\nstreems = 3\n", ":3: there is no setting 'streems'"},
        {"streams = 0\n", ":1: streams: '0' is not a whole number from 1 to 64"},
        {"streams = 2\nstreams\nstreams = x\n", ":2: expected a line like"},
        {"[gpud]\nstreams = 2\n", ":2: there is no section [gpud]"},
        {"result-age = 0\n", "must be above 0"},
        {"socket =\n", "the value is empty"},
        {"admin-group = no such group\n", "there is no group"},
        {long_line, ":1: the line is over"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(load(cases[i][0]), GPUD_INVALID);
        assert_contains(error.message, cases[i][1]);
    }
}

TEST(device_lists) {
    const struct {
        const char *text;
        spec_kind kind;
        uint32_t count;
        uint64_t last;
    } good[] = {
        {"cpu", SPEC_CPU, 1, 0},        {"cpu:4", SPEC_CPU, 4, 0},
        {"cpu:4x1G", SPEC_CPU, 4, GIB}, {"cpu:24G,80G", SPEC_CPU, 2, 80 * GIB},
        {"cuda:0,2", SPEC_CUDA, 2, 2},
    };
    device_spec spec;
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        assert_ok(device_spec_parse(good[i].text, &spec, NULL));
        assert_int_equal(spec.kind, good[i].kind);
        assert_int_equal(spec.count, good[i].count);
        assert_int_equal(spec.values[good[i].count - 1], good[i].last);
    }
    const char *bad[] = {"",       "auto:1",   "cpu:",     "cpu:0", "cpu:65", "cpu:64,1",
                         "cpu:2x", "cpu:2x0G", "cuda:0,0", "cuda:", "cuda:-1"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_int_equal(device_spec_parse(bad[i], &spec, NULL), GPUD_INVALID);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_is_read_as_people_write_it),
        cmocka_unit_test(a_bad_file_names_its_line),
        cmocka_unit_test(device_lists),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
