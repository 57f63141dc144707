#include "analyze/compare/statistics.h"

#include <math.h>
#include <stdint.h>

#define HALVINGS 48
#define INTEGRATION_STEPS 512
#define WIDEST_LOG_RATIO 40.0
#define POWER_MARGIN 0.8416 /* a normal value stays below this four times in five */
#define MOST_RUNS 1000000
#define NORMAL_FROM_DEGREES 5000

static double square(double value)
{
    return value * value;
}

double statistics_normal_limit(double chance)
{
    double low = 0;
    double high = 40;
    for (int i = 0; i < HALVINGS; i++) {
        double middle = (low + high) / 2;
        *(erfc(middle / M_SQRT2) > chance ? &low : &high) = middle;
    }
    return high;
}

/* With t = sqrt(degrees) / tan(angle), the density is a power of the sine, on a finite range. */
static double student_tails(double angle, double degrees)
{
    double step = angle / INTEGRATION_STEPS;
    double sum = 0;
    for (int i = 0; i <= INTEGRATION_STEPS; i++) {
        int simpson_weight = i == 0 || i == INTEGRATION_STEPS ? 1 : 2 + 2 * (i % 2);
        sum += simpson_weight * pow(sin(i * step), degrees - 1);
    }
    double scale = 2 * exp(lgamma((degrees + 1) / 2) - lgamma(degrees / 2)) / sqrt(M_PI);
    return scale * sum * step / 3;
}

double statistics_student_limit(double chance, double degrees_of_freedom)
{
    if (degrees_of_freedom >= NORMAL_FROM_DEGREES)
        return statistics_normal_limit(chance);
    double low = 0;
    double high = M_PI_2;
    for (int i = 0; i < HALVINGS; i++) {
        double middle = (low + high) / 2;
        *(student_tails(middle, degrees_of_freedom) < chance ? &low : &high) = middle;
    }
    return sqrt(degrees_of_freedom) / tan(high);
}

/* Satterthwaite's, for sides that vary alike, as they do if nothing changed. */
static double degrees_of_freedom(double base_runs, double new_runs)
{
    if (base_runs == 1 || new_runs == 1)
        return base_runs + new_runs - 2;
    return square(1 / base_runs + 1 / new_runs) /
           (1 / square(base_runs) / (base_runs - 1) + 1 / square(new_runs) / (new_runs - 1));
}

struct bar statistics_bar(double chance, size_t base_runs, size_t new_runs)
{
    double degrees = degrees_of_freedom((double)base_runs, (double)new_runs);
    return (struct bar){
        .chance = chance,
        .sampling = statistics_normal_limit(chance),
        .spread = degrees > 0 ? statistics_student_limit(chance, degrees) : 0,
    };
}

struct measurement statistics_measure(size_t runs, double sum, double sum_of_squares)
{
    struct measurement measurement = {runs, .mean = sum / runs};
    if (runs > 1)
        measurement.variance = fmax(0, sum_of_squares - sum * measurement.mean) / (runs - 1);
    return measurement;
}

static double deviance_term(double seen, double expected)
{
    return seen > 0 ? 2 * seen * log(seen / expected) : 0;
}

/* The likelihood-ratio test of two counts. Half a sample's grace keeps small counts honest. */
static bool sampling_rules_out(const struct measurement *base, const struct measurement *new,
                               double ratio, double limit)
{
    double base_count = base->mean / base->quantum;
    double new_count = new->mean / new->quantum;
    double odds = ratio * base->quantum / new->quantum;
    double base_expected = (base_count + new_count) / (1 + odds);
    double new_expected = base_expected * odds;
    double excess = new_count - new_expected;
    double grace = copysign(fmin(0.5, fabs(excess)), excess);
    double deviance = deviance_term(base_count + grace, base_expected) +
                      deviance_term(new_count - grace, new_expected);
    return deviance > square(limit);
}

/* A single run is taken to vary as those of the other side do. */
static double variance_of_mean(const struct measurement *side, const struct measurement *other)
{
    return (side->runs > 1 ? side->variance : other->variance) / side->runs;
}

/* Fieller's test, which at a ratio of 1 is Student's. */
static bool spread_rules_out(const struct measurement *base, const struct measurement *new,
                             double ratio, double limit)
{
    double variance = variance_of_mean(new, base) + square(ratio) * variance_of_mean(base, new);
    return square(new->mean - ratio * base->mean) > square(limit) * variance;
}

static bool rules_out(const struct measurement sides[SIDE_COUNT], const struct bar *bar,
                      double ratio)
{
    const struct measurement *base = &sides[SIDE_BASE];
    const struct measurement *new = &sides[SIDE_NEW];
    bool is_sampled = base->quantum > 0 && new->quantum > 0;
    if (bar->spread > 0 && !spread_rules_out(base, new, ratio, bar->spread))
        return false;
    return is_sampled ? sampling_rules_out(base, new, ratio, bar->sampling) : bar->spread > 0;
}

bool statistics_differ(const struct measurement sides[SIDE_COUNT], const struct bar *bar)
{
    return rules_out(sides, bar, 1);
}

/* The last ratio that is left, on the way from the one seen to the far end. Both are logarithms. */
static double find_bound(const struct measurement sides[SIDE_COUNT], const struct bar *bar,
                         double seen, double far)
{
    if (seen == far || !rules_out(sides, bar, exp(far)))
        return far > 0 ? INFINITY : 0;
    for (int i = 0; i < HALVINGS; i++) {
        double middle = (seen + far) / 2;
        *(rules_out(sides, bar, exp(middle)) ? &far : &seen) = middle;
    }
    return exp(seen);
}

struct estimate statistics_estimate(const struct measurement sides[SIDE_COUNT],
                                    const struct bar *bar)
{
    const struct measurement *base = &sides[SIDE_BASE];
    const struct measurement *new = &sides[SIDE_NEW];
    double seen = fmin(fmax(log(new->mean / base->mean), -WIDEST_LOG_RATIO), WIDEST_LOG_RATIO);
    double spread = variance_of_mean(base, new) + variance_of_mean(new, base);
    return (struct estimate){
        .before = base->mean,
        .after = new->mean,
        .low = find_bound(sides, bar, seen, -WIDEST_LOG_RATIO),
        .high = find_bound(sides, bar, seen, WIDEST_LOG_RATIO),
        .is_significant = statistics_differ(sides, bar),
        .sampling_error = sqrt((base->quantum + new->quantum) / base->mean),
        .spread_error = sqrt(spread) / base->mean,
        .bar = *bar,
    };
}

static double visible_growth(const struct estimate *estimate, const struct bar *bar)
{
    /* The spread holds the sampling error, so a smaller one is luck. */
    double error = fmax(estimate->spread_error, estimate->sampling_error);
    return (fmax(bar->sampling, bar->spread) + POWER_MARGIN) * error;
}

double statistics_visible_growth(const struct estimate *estimate)
{
    return visible_growth(estimate, &estimate->bar);
}

size_t statistics_runs_needed(const struct estimate *estimate, double runs, double growth)
{
    struct bar bar = {.sampling = estimate->bar.sampling};
    double fewest = runs * square(visible_growth(estimate, &bar) / growth);
    if (!(fewest < MOST_RUNS))
        return SIZE_MAX;
    size_t needed = (size_t)ceil(fmax(fewest, 1));
    if (estimate->bar.spread == 0)
        return needed;
    /* Student's bar is higher than the normal one, which takes a few runs more. */
    for (needed += needed == 1;; needed++) {
        bar = statistics_bar(estimate->bar.chance, needed, needed);
        if (visible_growth(estimate, &bar) * sqrt(runs / needed) <= growth)
            return needed;
    }
}
