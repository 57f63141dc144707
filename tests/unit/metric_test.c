/* prof-diff's --metric, on calls whose durations are known. */

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/memory.h"
#include "base/message.h"
#include "model/spelling.h"
#include "report/diff.h"
#include "scratch.h"

struct calls {
    int runs;
    int count;
    double (*milliseconds)(int index);
};

static double steady(int index)
{
    return 1 + index % 100;
}

/* The slowest twentieth takes ten times as long. */
static double slow_tail(int index)
{
    return steady(index) * (steady(index) > 95 ? 10 : 1);
}

static double one_hiccup(int index)
{
    return index == 0 ? 1000 : steady(index);
}

static double long_tailed(int index)
{
    (void)index;
    return 1 / sqrt(1 - drand48());
}

static void add_side(struct diff *diff, struct profile *profile, enum side side, struct calls calls)
{
    struct event_type type = {profile_intern_string(profile, "jdk.MethodTrace"), FAMILY_TRACE,
                              .unit = UNIT_NANOSECONDS};
    struct event event = {
        .type = profile_intern_event_type(profile, &type),
        .stack = profile_push(profile, STACK_NONE, spelling_parse_frame(profile, text_of("serve"))),
        .samples = 1,
    };
    for (int run = 0; run < calls.runs; run++) {
        struct event_sink *sink;
        assert_null(diff_begin_run(diff, &sink));
        for (int i = 0; i < calls.count; i++) {
            event.duration_ns = llround(calls.milliseconds(i) * 1e6);
            event.weight = (double)event.duration_ns;
            assert_null(sink->accept(sink, &event));
        }
        assert_null(diff_end_run(diff, "calls", side));
    }
}

/* Leaves the report in diff.txt. */
static bool fails(const char *metric, struct calls base, struct calls new)
{
    struct diff_options options = {.metric = metric, .fail_above = "10%"};
    string_list_add(&options.report.outputs, "diff.txt");
    struct profile *profile = profile_create();
    struct diff *diff;
    bool is_regression;
    assert_null(diff_create(profile, &options, &diff));
    add_side(diff, profile, SIDE_BASE, base);
    add_side(diff, profile, SIDE_NEW, new);
    assert_null(diff_finish(diff, &is_regression));
    diff_destroy(diff);
    profile_destroy(profile);
    report_options_release(&options.report);
    return is_regression;
}

static void assert_reported(const char *part)
{
    AUTO_FREE char *report = scratch_read("diff.txt");
    if (!strstr(report, part))
        fail_msg("'%s' lacks '%s'", report, part);
}

static void a_slower_tail_moves_all_but_the_median(void **state)
{
    (void)state;
    for (int runs = 1; runs <= 3; runs += 2) {
        struct calls base = {runs, 1000, steady};
        struct calls new = {runs, 1000, slow_tail};
        assert_false(fails("p50", base, new));
        assert_reported("p50 of all: 50 ms before, 50 ms after");
        assert_true(fails("p99", base, new));
        assert_reported("99 ms before, 990 ms after, +900%");
        assert_reported("!     99 ms    990 ms");
        assert_true(fails("max", base, new));
        assert_reported("100 ms before, 1 s after");
        assert_true(fails("mean", base, new));
        assert_reported("50.5 ms before, 94.6 ms after");
        assert_false(fails("p99", new, base));
    }
}

static void more_calls_of_the_same_length_move_only_the_total(void **state)
{
    (void)state;
    struct calls base = {1, 1000, steady};
    struct calls new = {1, 3000, steady};
    assert_true(fails("total", base, new));
    assert_false(fails("mean", base, new));
    assert_false(fails("p99", base, new));
}

static void one_slow_call_is_a_regression_only_if_every_run_has_it(void **state)
{
    (void)state;
    assert_false(fails("max", (struct calls){1, 200, steady}, (struct calls){1, 200, one_hiccup}));
    assert_true(fails("max", (struct calls){4, 200, steady}, (struct calls){4, 200, one_hiccup}));
}

static void too_few_calls_are_said_to_be(void **state)
{
    (void)state;
    assert_false(fails("p99", (struct calls){1, 1, steady}, (struct calls){1, 1, one_hiccup}));
    assert_reported("Too thin to see 10% in the total");
    assert_false(fails("mean", (struct calls){1, 1, steady}, (struct calls){1, 1, one_hiccup}));
    assert_reported("Too thin to see 10% in the total");
}

static void a_long_tail_raises_few_false_alarms(void **state)
{
    (void)state;
    static const char *const METRICS[] = {"mean", "p50", "p99", "max"};
    srand48(1);
    for (size_t i = 0; i < ARRAY_LENGTH(METRICS); i++) {
        int alarms = 0;
        for (int trial = 0; trial < 100; trial++) {
            struct calls calls = {trial % 2 ? 1 : 5, 200, long_tailed};
            alarms += fails(METRICS[i], calls, calls);
        }
        assert_in_range(alarms, 0, 5);
    }
}

int main(void)
{
    scratch_enter();
    message_set_verbosity(VERBOSITY_QUIET);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slower_tail_moves_all_but_the_median),
        cmocka_unit_test(more_calls_of_the_same_length_move_only_the_total),
        cmocka_unit_test(one_slow_call_is_a_regression_only_if_every_run_has_it),
        cmocka_unit_test(too_few_calls_are_said_to_be),
        cmocka_unit_test(a_long_tail_raises_few_false_alarms),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
