/* The command line parser, as far as it returns. The command tests cover its errors. */

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/units.h"
#include "cli/options.h"
#include "scratch.h"

struct settings {
    bool all;
    const char *name;
    struct string_list events;
    int64_t count;
    int64_t duration_ns;
    double percent;
    struct string_list operands;
};

static const struct option_spec OPTIONS[] = {
    {"all", 'a', OPTION_FLAG, offsetof(struct settings, all), .summary = "all"},
    {"name", 'n', OPTION_TEXT, offsetof(struct settings, name), "NAME", .summary = "name"},
    {"event", 'e', OPTION_LIST, offsetof(struct settings, events), "EVENT", .summary = "event"},
    {"cpu", 0, OPTION_LIST, offsetof(struct settings, events), .summary = "cpu", .implied = "cpu"},
    {"count", 'c', OPTION_COUNT, offsetof(struct settings, count), "N", .summary = "count"},
    {"duration", 'd', OPTION_TIME, offsetof(struct settings, duration_ns), "TIME", "time",
     .bare_unit_ns = NS_PER_SECOND},
    {"share", 0, OPTION_PERCENT, offsetof(struct settings, percent), "P", .summary = "share"},
    {0},
};

static const struct option_group GROUPS[] = {{"All", OPTIONS, 0}, {0}};

#define AUTO_SETTINGS __attribute__((cleanup(release_settings))) struct settings

static void release_settings(struct settings *settings)
{
    string_list_release(&settings->events);
    string_list_release(&settings->operands);
}

static struct settings parse(bool runs_a_command, char **words)
{
    struct tool_spec tool = {"prof-report", .groups = GROUPS, .runs_a_command = runs_a_command};
    struct settings settings = {0};
    options_parse(&tool, words, &settings, &settings.operands);
    return settings;
}

static void a_value_may_be_attached_or_follow(void **state)
{
    (void)state;
    AUTO_SETTINGS settings = parse(false, (char *[]){"x", "-ac2k", "--name=a=b", "-d", "3",
                                                     "--share", "5%", "-e", "-5", NULL});
    assert_true(settings.all);
    assert_int_equal(settings.count, 2000);
    assert_string_equal(settings.name, "a=b");
    assert_int_equal(settings.duration_ns, 3 * NS_PER_SECOND);
    assert_true(settings.percent == 5);
    assert_string_equal(settings.events.items[0], "-5");
}

static void operands_and_options_mix_until_two_dashes(void **state)
{
    (void)state;
    AUTO_SETTINGS settings = parse(false, (char *[]){"x", "one", "--cpu", "-", "--", "-a", NULL});
    assert_string_equal(settings.events.items[0], "cpu");
    assert_false(settings.all);
    assert_int_equal(settings.operands.count, 3);
    assert_string_equal(settings.operands.items[2], "-a");
}

static void a_command_keeps_its_own_options(void **state)
{
    (void)state;
    AUTO_SETTINGS settings = parse(true, (char *[]){"x", "-c1", "ls", "-a", "--", "--help", NULL});
    assert_false(settings.all);
    assert_int_equal(settings.operands.count, 4);
    assert_null(settings.operands.items[4]);
}

static void flags_win_over_the_configuration_file(void **state)
{
    (void)state;
    scratch_write("prof.yaml", text_of("record:\n  unknown: 1\n"
                                       "report:\n  all: yes\n  count: 1\n  event: [a, b]\n"));
    AUTO_SETTINGS settings = parse(false, (char *[]){"x", "-c2", "--config", "prof.yaml", NULL});
    assert_true(settings.all);
    assert_int_equal(settings.count, 2);
    assert_int_equal(settings.events.count, 2);
    assert_string_equal(settings.events.items[1], "b");
}

int main(void)
{
    scratch_enter();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_may_be_attached_or_follow),
        cmocka_unit_test(operands_and_options_mix_until_two_dashes),
        cmocka_unit_test(a_command_keeps_its_own_options),
        cmocka_unit_test(flags_win_over_the_configuration_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
