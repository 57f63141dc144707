/*
 * Whether an amount changed, and by how much.
 *
 * Two things can fake a change. Sampling error follows from the number of samples, as for any
 * Poisson count. Noise between runs is known only from their spread, and a few runs may agree by
 * luck. So there is a test for each, and a ratio of after to before is ruled out only if both rule
 * it out. The interval is the ratios that are left, and a change is significant if 1 is not among
 * them.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum side {
    SIDE_BASE,
    SIDE_NEW,
    SIDE_COUNT,
};

/* One amount, over the runs of one side. */
struct measurement {
    size_t runs;
    double mean;
    double variance; /* between the runs; 0 for a single one */
    double quantum;  /* what one sample adds to the mean; 0 if there is no sampling error */
};

/* How many standard errors a change must exceed, for a given chance of a false alarm. */
struct bar {
    double chance; /* in both directions together */
    double sampling;
    double spread; /* 0 if the runs are too few to have one */
};

struct estimate {
    double before;
    double after;
    double low; /* of after / before; may be 0 or infinite */
    double high;
    bool is_significant;

    /* For advice: the standard errors of the ratio, had nothing changed. */
    double sampling_error;
    double spread_error;
    struct bar bar;
};

/* The value that a standard normal, or Student's t, exceeds in size with this chance. */
double statistics_normal_limit(double chance);
double statistics_student_limit(double chance, double degrees_of_freedom);

struct bar statistics_bar(double chance, size_t base_runs, size_t new_runs);

/* From the sum of the runs' values, and that of their squares. */
struct measurement statistics_measure(size_t runs, double sum, double sum_of_squares);

bool statistics_differ(const struct measurement sides[SIDE_COUNT], const struct bar *bar);
struct estimate statistics_estimate(const struct measurement sides[SIDE_COUNT],
                                    const struct bar *bar);

/* The growth, as a fraction, that such data would show to be significant four times in five. */
double statistics_visible_growth(const struct estimate *estimate);

/* The runs a side that would show `growth`, if there are `runs` now. SIZE_MAX if out of reach. */
size_t statistics_runs_needed(const struct estimate *estimate, double runs, double growth);
