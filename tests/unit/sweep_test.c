/* Simulates the samples that a perf event's planned periods give, and compares them with chance. */

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "agent/clocks/sweep.h"
#include "base/memory.h"

static const int64_t INTERVALS[] = {100000, 1000000, 10000000, 1000000000};

struct simulation {
    int64_t interval;
    int64_t time; /* of the latest sample */
    uint64_t random;
    struct sweep sweep;
    struct sweep_run run;
    int64_t runs;
};

static struct simulation begin(int64_t interval, uint64_t seed)
{
    struct simulation simulation = {.interval = interval, .random = seed << 32};
    simulation.time = (int64_t)mix_random_below(&simulation.random, interval);
    simulation.sweep.place = simulation.time;
    return simulation;
}

static int64_t next_sample(struct simulation *simulation)
{
    if (simulation->run.signals == 0) {
        simulation->run = sweep_plan(&simulation->sweep, simulation->interval, &simulation->random);
        simulation->runs++;
    }
    simulation->run.signals--;
    return simulation->time += simulation->run.period;
}

static void each_sample_stays_by_its_own_span_and_few_set_a_period(void **state)
{
    (void)state;
    const int64_t samples = 100000;
    for (size_t i = 0; i < ARRAY_LENGTH(INTERVALS); i++) {
        int64_t interval = INTERVALS[i];
        struct simulation simulation = begin(interval, 1);
        for (int64_t span = 1; span < samples; span++) {
            double place = (double)next_sample(&simulation) / (double)interval - (double)span;
            assert_float_equal(place, 0.5, 1.13);
        }
        assert_in_range(simulation.runs, 1, samples / (sweep_usual_signals(interval) - 1));
    }
}

static void every_tenth_of_any_rhythm_gets_a_tenth_of_the_samples(void **state)
{
    (void)state;
    const int samples = 300000;
    for (size_t i = 0; i < ARRAY_LENGTH(INTERVALS); i++) {
        for (int64_t sixty_fourths = 16; sixty_fourths <= 128; sixty_fourths++) {
            int64_t rhythm = INTERVALS[i] * sixty_fourths / 64;
            struct simulation simulation = begin(INTERVALS[i], sixty_fourths);
            int tenths[10] = {0};
            for (int sample = 0; sample < samples; sample++)
                tenths[next_sample(&simulation) % rhythm * 10 / rhythm]++;
            for (size_t tenth = 0; tenth < ARRAY_LENGTH(tenths); tenth++)
                assert_float_equal(100.0 * tenths[tenth] / samples, 10, 0.7);
        }
    }
}

static void short_threads_get_samples_in_proportion_to_their_time(void **state)
{
    (void)state;
    const int threads = 30000;
    for (size_t i = 0; i < ARRAY_LENGTH(INTERVALS); i++) {
        for (int64_t quarters = 2; quarters <= 60; quarters++) {
            int64_t lifetime = INTERVALS[i] * quarters / 4;
            double samples = 0;
            for (int thread = 0; thread < threads; thread++) {
                struct simulation simulation = begin(INTERVALS[i], thread);
                for (int64_t time = simulation.time; time < lifetime; samples++)
                    time = next_sample(&simulation);
            }
            assert_float_equal(samples / threads / ((double)quarters / 4), 1, 0.015);
        }
    }
}

static void a_sweep_that_was_thrown_off_comes_back(void **state)
{
    (void)state;
    const int64_t interval = 1000000;
    for (int64_t spans = -40; spans <= 40; spans++) {
        uint64_t random = spans;
        struct sweep sweep = {.place = spans * interval, .runs = SWEEP_SINGLE_SIGNALS + 1};
        for (int runs = 0; runs < 5; runs++) {
            struct sweep_run run = sweep_plan(&sweep, interval, &random);
            assert_in_range(run.period, interval / 2, 3 * interval / 2);
        }
        assert_float_equal((double)sweep.place / (double)interval, 0.5, 1.13);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_sample_stays_by_its_own_span_and_few_set_a_period),
        cmocka_unit_test(every_tenth_of_any_rhythm_gets_a_tenth_of_the_samples),
        cmocka_unit_test(short_threads_get_samples_in_proportion_to_their_time),
        cmocka_unit_test(a_sweep_that_was_thrown_off_comes_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
