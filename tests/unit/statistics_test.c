/* The tests of significance, against published tables and exact sums. */

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analyze/compare/statistics.h"
#include "base/memory.h"

static void limits_are_those_of_the_tables(void **state)
{
    (void)state;
    static const struct {
        double chance;
        double degrees;
        double limit;
    } STUDENT[] = {
        {0.01, 1, 63.657}, {0.001, 2, 31.599}, {0.001, 4, 8.610},
        {0.05, 8, 2.306},  {0.001, 8, 5.041},  {0.05, 120, 1.980},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(STUDENT); i++)
        assert_float_equal(statistics_student_limit(STUDENT[i].chance, STUDENT[i].degrees),
                           STUDENT[i].limit, 0.001);
    assert_float_equal(statistics_normal_limit(0.05), 1.960, 0.001);
    assert_float_equal(statistics_normal_limit(0.001), 3.291, 0.001);
    assert_float_equal(statistics_bar(0.05, 5, 5).spread, 2.306, 0.001);
    assert_float_equal(statistics_bar(0.001, 5, 1).spread, 8.610, 0.001);
}

static double poisson(int count, double mean)
{
    return exp(count * log(mean) - mean - lgamma(count + 1));
}

/* The chance that the two counts are found to differ, summed over all that may come. */
static double chance_of_alarm(double base_mean, double new_mean, double new_quantum,
                              const struct bar *bar)
{
    double chance = 0;
    for (int base = 0; base < 3 * base_mean + 30; base++) {
        for (int after = 0; after < 2 * new_mean + 40; after++) {
            struct measurement sides[] = {{1, base, 0, 1},
                                          {1, after * new_quantum, 0, new_quantum}};
            if (statistics_differ(sides, bar))
                chance += poisson(base, base_mean) * poisson(after, new_mean);
        }
    }
    return chance;
}

static void small_counts_at_any_two_rates_raise_no_more_alarms_than_allowed(void **state)
{
    (void)state;
    struct bar bar = statistics_bar(0.001, 1, 1);
    for (int mean = 1; mean <= 64; mean *= 2) {
        for (int rate = 1; rate <= 16; rate *= 4)
            assert_true(chance_of_alarm(mean, mean * rate, 1.0 / rate, &bar) <= 0.001);
    }
    assert_true(chance_of_alarm(64, 64, 1, &bar) > 0.0005);
}

static void runs_that_agree_by_luck_do_not_beat_sampling_error(void **state)
{
    (void)state;
    struct bar bar = statistics_bar(0.05, 3, 3);
    struct measurement sides[] = {{3, 10, 0, 1.0 / 3}, {3, 13, 0, 1.0 / 3}};
    assert_false(statistics_differ(sides, &bar));
}

static void a_steady_baseline_gives_students_interval(void **state)
{
    (void)state;
    struct bar bar = statistics_bar(0.05, 5, 5);
    /* The runs 130, 140, 150, 160 and 170 have a standard error of sqrt(50). */
    struct measurement sides[] = {{5, 100, 0, 0}, statistics_measure(5, 750, 113500)};
    struct estimate estimate = statistics_estimate(sides, &bar);
    assert_float_equal(100 * estimate.low, 150 - 2.306 * sqrt(50), 0.01);
    assert_float_equal(100 * estimate.high, 150 + 2.306 * sqrt(50), 0.01);
    assert_true(estimate.is_significant);
}

static void the_runs_needed_are_those_of_a_power_table(void **state)
{
    (void)state;
    /* A difference of one standard deviation takes 17 a side, at 5% and a power of 80%. */
    struct bar bar = statistics_bar(0.05, 3, 3);
    struct measurement sides[] = {{3, 100, 100, 0}, {3, 100, 100, 0}};
    struct estimate estimate = statistics_estimate(sides, &bar);
    assert_int_equal(statistics_runs_needed(&estimate, 3, 0.1), 17);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(limits_are_those_of_the_tables),
        cmocka_unit_test(small_counts_at_any_two_rates_raise_no_more_alarms_than_allowed),
        cmocka_unit_test(runs_that_agree_by_luck_do_not_beat_sampling_error),
        cmocka_unit_test(a_steady_baseline_gives_students_interval),
        cmocka_unit_test(the_runs_needed_are_those_of_a_power_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
