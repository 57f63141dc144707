/* Quantities, escapes, patterns and errors: what people type and read. */

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/escape.h"
#include "base/memory.h"
#include "base/pattern.h"
#include "base/units.h"

static void assert_fails(struct error *error, const char *reason)
{
    assert_non_null(error);
    if (!strstr(error_message(error), reason))
        fail_msg("'%s' lacks '%s'", error_message(error), reason);
    error_destroy(error);
}

static void times_take_units(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        int64_t nanoseconds;
    } CASES[] = {
        {"7ns", 7},
        {"10us", 10000},
        {"10µs", 10000},
        {"10ms", 10000000},
        {" 1.5 s ", 1500000000},
        {"2min", 120000000000},
        {"1h30m", 5400000000000},
        {".5S", 500000000},
        {"3", 3000},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(CASES); i++) {
        int64_t nanoseconds = 0;
        assert_null(units_parse_duration(CASES[i].text, NS_PER_MICROSECOND, &nanoseconds));
        assert_int_equal(nanoseconds, CASES[i].nanoseconds);
    }
}

static void what_is_no_time_is_refused(void **state)
{
    (void)state;
    static const char *const CASES[] = {"", "3", "ms", "-1s", "1x", "1h30", "1,5s", "nan", "0x10s"};
    int64_t nanoseconds;
    for (size_t i = 0; i < ARRAY_LENGTH(CASES); i++)
        assert_fails(units_parse_duration(CASES[i], 0, &nanoseconds), "is not a time");
    assert_fails(units_parse_duration("1e30s", 0, &nanoseconds), "too long");
}

static void counts_and_percentages_take_their_suffixes(void **state)
{
    (void)state;
    int64_t count = 0;
    assert_null(units_parse_count("1.5k", &count));
    assert_int_equal(count, 1500);
    assert_fails(units_parse_count("1.5", &count), "not a whole number");
    assert_fails(units_parse_count("k", &count), "not a whole number");
    assert_fails(units_parse_count("1e19", &count), "too large");
    double percent = 0;
    assert_null(units_parse_percent("0.5%", &percent));
    assert_true(percent == 0.5);
    assert_fails(units_parse_percent("5%%", &percent), "not a percentage");
}

static void numbers_are_shown_briefly(void **state)
{
    (void)state;
    assert_string_equal(units_format_count(1234567).text, "1,234,567");
    assert_string_equal(units_format_count(999).text, "999");
    assert_string_equal(units_format_count(1234.5).text, "1,234.5");
    assert_string_equal(units_format_plain(0).text, "0");
    assert_string_equal(units_format_plain(0.1 + 0.2).text, "0.3");
    assert_string_equal(units_format_plain(4114869210214492).text, "4114869210214492");
    assert_string_equal(units_format_duration(1500000).text, "1.5 ms");
    assert_string_equal(units_format_duration(999900).text, "1000 us");
    assert_string_equal(units_format_bytes(1536).text, "1.5 KiB");
}

static void assert_escapes(void (*escape)(struct buffer *, struct text), const char *expected)
{
    static const char HOSTILE[] = "<a&\"\\\x1b\0\xff\xc2\x9b"
                                  "é";
    AUTO_BUFFER out = {0};
    escape(&out, (struct text){HOSTILE, sizeof(HOSTILE) - 1});
    assert_string_equal(buffer_text(&out).data, expected);
}

static void hostile_names_stay_text(void **state)
{
    (void)state;
    assert_escapes(escape_for_terminal, "<a&\"\\\\x1b\\x00\uFFFD\\x9bé");
    assert_escapes(escape_as_json, "\"\\u003ca&\\\"\\\\\\u001b\\u0000\uFFFD\\u009bé\"");
    assert_escapes(escape_for_xml, "&lt;a&amp;&quot;\\\\x1b\\x00\uFFFD\\x9bé");
    assert_escapes(escape_for_dot, "<a&amp;\\\"\\\\\\\\x1b\\\\x00\uFFFD\\\\x9bé");
}

static void a_pattern_searches_names_that_are_not_utf8(void **state)
{
    (void)state;
    struct pattern *pattern = pattern_of("b.d$");
    assert_true(pattern_matches(pattern, text_of("\xff"
                                                 "abéd")));
    assert_false(pattern_matches(pattern, text_of("abcde")));
    pattern_destroy(pattern);
    assert_fails(pattern_create("*Json*", &pattern), "write .* for *");
}

static void an_error_keeps_its_cause_and_number(void **state)
{
    (void)state;
    assert_null(error_wrap(NULL, "context"));
    struct error *error = error_wrap(error_from_errno(ENOENT, "cannot open %s", "x"), "line %d", 3);
    error = error_first(error, error_create("later"));
    assert_int_equal(error_number(error), ENOENT);
    assert_fails(error, "line 3: cannot open x: No such file or directory");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_take_units),
        cmocka_unit_test(what_is_no_time_is_refused),
        cmocka_unit_test(counts_and_percentages_take_their_suffixes),
        cmocka_unit_test(numbers_are_shown_briefly),
        cmocka_unit_test(hostile_names_stay_text),
        cmocka_unit_test(a_pattern_searches_names_that_are_not_utf8),
        cmocka_unit_test(an_error_keeps_its_cause_and_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
