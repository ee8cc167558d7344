/* Units, shapes, numbers and escaping. */
#include "tests/unit/unit.h"

#include "kernels/formula/formula.h"
#include "proto/array.h"
#include "proto/bounds.h"
#include "proto/element.h"
#include "proto/text.h"
#include "proto/units.h"

TEST(sizes_and_durations_need_a_unit) {
    uint64_t value = 0;
    assert_ok(parse_bytes("1.5G", &value, NULL));
    assert_int_equal(value, 1536 * MIB);
    assert_ok(parse_bytes("2 TiB", &value, NULL));
    assert_int_equal(value, 2048 * GIB);
    assert_ok(parse_duration("0.3s", &value, NULL));
    assert_int_equal(value, 300);
    assert_ok(parse_duration("0", &value, NULL));
    assert_int_equal(value, 0);
    const char *bad[] = {"", "12", "-1G", "G", "1X", "nan", "1e3M", "99999999999T", "99999999999d"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_int_equal(parse_bytes(bad[i], &value, NULL), GPUD_INVALID);
        assert_int_equal(parse_duration(bad[i], &value, NULL), GPUD_INVALID);
    }
    assert_string_equal(format_bytes(1536).text, "1.5 KiB");
    assert_string_equal(format_bytes(0).text, "0 B");
    assert_string_equal(format_duration(90000 * NS_PER_MS).text, "1.5 min");
}

TEST(shapes_are_read_as_people_write_them) {
    const char *good[][2] = {{"7", "int32[7]"},         {"3,4", "int32[3,4]"},
                             {"3x4X5", "int32[3,4,5]"}, {"(3, 0)", "int32[3,0]"},
                             {"(3,)", "int32[3]"},      {"()", "int32[]"}};
    gpud_array_type type = {.dtype = GPUD_INT32};
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        assert_ok(array_parse_shape(good[i][0], &type, NULL));
        assert_string_equal(array_describe(&type).text, good[i][1]);
    }
    const char *bad[] = {"",   "x",  "3x", ",3",  "3 4",
                         "(3", "3)", "-1", "1.5", "99999999999999999999"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_int_equal(array_parse_shape(bad[i], &type, NULL), GPUD_INVALID);
    }
}

TEST(a_zero_does_not_hide_an_overflow) {
    gpud_array_type type = {GPUD_FLOAT64, 3, {UINT64_C(1) << 40, 0, UINT64_C(1) << 40}};
    assert_int_equal(array_check(&type, NULL), GPUD_INVALID);
}

TEST(numbers_take_their_shortest_form) {
    const struct {
        double value;
        const char *text;
    } cases[] = {{0, "0"},         {1e15, "1000000000000000"}, {1e16, "1e+16"},
                 {1e-4, "0.0001"}, {1.5e-5, "1.5e-05"},        {0.1 + 0.2, "0.30000000000000004"},
                 {-12.5, "-12.5"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(element_format(GPUD_FLOAT64, &cases[i].value).text, cases[i].text);
    }
    assert_string_equal(element_format(GPUD_FLOAT32, &(float){16777216}).text, "16777216");
    assert_string_equal(element_format(GPUD_INT64, &(int64_t){INT64_MIN}).text,
                        "-9223372036854775808");
}

TEST(every_complex64_step_is_rounded_even_the_last_of_an_odd_count) {
    value_C values[] = {{0.1, 0.1}, {0.1, 0.1}, {0.1, 0.1}};
    values_round(GPUD_COMPLEX64, values, COUNT_OF(values));
    assert_true(values[2].re == 0.1F && values[2].im == 0.1F);
}

TEST(escaping_keeps_text_and_defuses_the_rest) {
    const char *cases[][2] = {
        {"caf\xc3\xa9", "caf\xc3\xa9"},      {"a\tb\x7f", "a\\tb\\x7f"},
        {"\xc0\xaf", "\\xc0\\xaf"},          {"\xed\xa0\x80", "\\xed\\xa0\\x80"},
        {"\xe2\x80\xa8", "\\xe2\\x80\\xa8"}, {"\xe2\x9c", "\\xe2\\x9c"},
    };
    char out[32];
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(text_escape(out, sizeof out, cases[i][0], strlen(cases[i][0])),
                            cases[i][1]);
    }
    assert_string_equal(text_escape(out, 8, "1234567", 7), "1234567");
    assert_string_equal(text_escape(out, 8, "123\xc3\xa9xyz", 8), "123...");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_and_durations_need_a_unit),
        cmocka_unit_test(shapes_are_read_as_people_write_them),
        cmocka_unit_test(a_zero_does_not_hide_an_overflow),
        cmocka_unit_test(numbers_take_their_shortest_form),
        cmocka_unit_test(every_complex64_step_is_rounded_even_the_last_of_an_odd_count),
        cmocka_unit_test(escaping_keeps_text_and_defuses_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
