#include "collect/summary.h"

#include <sys/resource.h>

#include "base/memory.h"
#include "base/message.h"
#include "base/units.h"
#include "collect/clocks.h"
#include "sys/clock.h"

/* Less CPU time than this many intervals may well give no sample. */
#define INTERVALS_FOR_A_SAMPLE 5
/* Below this many missing samples, chance can explain a gap. */
#define FEWEST_TELLING_SAMPLES 50
#define TELLING_SHARE 0.1

static const struct {
    enum wire_note note;
    const char *text;
} NOTES[] = {
    {WIRE_NOTE_UNKNOWN_JVM,
     "this JVM is not HotSpot 8 to 25, so the profile has only its native frames"},
    {WIRE_NOTE_GO_PROGRAM, "a Go program was not sampled, since Go owns its signals; use `perf "
                           "record -g` and prof-report"},
    {WIRE_NOTE_THREAD_ON_TIMER,
     "some threads had no perf event, and so no kernel frames; a higher `ulimit -n` may help"},
    {WIRE_NOTE_THREAD_UNSAMPLED, "some threads were not sampled, for lack of memory or timers; see "
                                 "`ulimit -v` and `ulimit -i`"},
    {WIRE_NOTE_FAULT_HANDLER_LOST, "a program replaced its SIGSEGV or SIGBUS handler without libc, "
                                   "so its stacks could not be walked safely"},
    {WIRE_NOTE_SANDBOX, "a process stopped being sampled when it installed a seccomp filter that "
                        "would have killed it for that"},
};

/* Every sample that was due, kept or not. */
static double samples_taken(const struct recording *recording)
{
    const struct profile_facts *facts = &recording->decoding.profile->facts;
    return (double)(facts->recorded_samples + recording->decoding.unwanted_samples);
}

static void explain_shortfall(const struct recording *recording)
{
    const struct profile_facts *facts = &recording->decoding.profile->facts;
    double expected = (double)facts->cpu_time_ns / (double)facts->interval_ns;
    double missing = expected - samples_taken(recording) - (double)facts->dropped_samples;

    if (!recording->start_ns)
        message_warning("no samples, since the command ended before the delay did");
    else if (facts->recorded_samples == 0 && recording->decoding.unwanted_samples > 0)
        message_warning("no samples, since no thread that ran matches --thread");
    else if (facts->recorded_samples == 0 && expected < INTERVALS_FOR_A_SAMPLE)
        message_warning("no samples in %s of CPU time; raise the rate with -F, or run for longer",
                        units_format_duration((double)facts->cpu_time_ns).text);
    else if (missing > FEWEST_TELLING_SAMPLES && missing > TELLING_SHARE * expected)
        message_warning("%.0f%% of the CPU time has no samples; it may belong to static or setuid "
                        "programs, to those started without LD_PRELOAD, or to very short processes",
                        100 * missing / expected);
}

void summary_warn(const struct recording *recording)
{
    uint32_t notes = images_totals(&recording->images).notes;
    for (size_t i = 0; i < ARRAY_LENGTH(NOTES); i++) {
        if (notes & NOTES[i].note)
            message_warning("%s", NOTES[i].text);
    }
    if (recording->has_root_joined && !(notes & WIRE_NOTE_GO_PROGRAM))
        explain_shortfall(recording);
}

static void print_cost(const struct recording *recording)
{
    struct image_totals totals = images_totals(&recording->images);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    double per_walk = totals.walks ? (double)totals.handler_ns / (double)totals.walks : 0;
    double share = recording->cpu_ns ? (double)totals.handler_ns / (double)recording->cpu_ns : 0;
    message_note("cost: handler %.2f us for each of %s walks, %.2f%% of the target's CPU time; "
                 "collector %s of CPU time, %s of memory",
                 per_walk / NS_PER_MICROSECOND, units_format_count((double)totals.walks).text,
                 100 * share,
                 units_format_duration((double)clock_read_ns(CLOCK_PROCESS_CPUTIME_ID)).text,
                 units_format_bytes((double)usage.ru_maxrss * 1024).text);
}

void summary_print(const struct recording *recording, const char *destination)
{
    if (recording->options->stats)
        print_cost(recording);
    const struct profile_facts *facts = &recording->decoding.profile->facts;
    double rate = facts->cpu_time_ns
                      ? samples_taken(recording) * NS_PER_SECOND / (double)facts->cpu_time_ns
                      : 0;
    message_note("%s samples at %.0f Hz (%s), %s dropped, %s incomplete, %s truncated: %s",
                 units_format_plain((double)facts->recorded_samples).text, rate,
                 clocks_name(recording->images.settings.clock),
                 units_format_plain((double)facts->dropped_samples).text,
                 units_format_plain((double)facts->incomplete_samples).text,
                 units_format_plain((double)facts->truncated_samples).text, destination);
}
