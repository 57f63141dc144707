#include "collect/pace.h"

#include <sys/sysinfo.h>

#include "base/units.h"

#define USUAL_PERIOD_NS (50 * NS_PER_MILLISECOND)
/* An attached agent takes a collector for dead after half a second without a drain. */
#define LONGEST_PERIOD_NS (200 * NS_PER_MILLISECOND)
#define RESTING_PERIOD_NS (500 * NS_PER_MILLISECOND)
#define PERF_EVENTS_PERIOD_NS (20 * NS_PER_MILLISECOND)
#define FLOODED_PERIOD_NS (4 * NS_PER_MILLISECOND)
#define INTERVALS_PER_DRAIN 50
#define ROUNDS_PER_DRAIN 10

static int64_t shorter(int64_t one_ns, int64_t other_ns)
{
    return one_ns < other_ns ? one_ns : other_ns;
}

static int64_t period_up_to(int64_t period_ns, const struct wire_settings *settings)
{
    if (settings->subjects & WIRE_CPU)
        period_ns = shorter(period_ns, INTERVALS_PER_DRAIN * settings->interval_ns);
    if (settings->subjects & WIRE_THREAD_STATES)
        period_ns = shorter(period_ns, ROUNDS_PER_DRAIN * settings->wall_interval_ns);
    if (settings->subjects & WIRE_PERF_EVENTS)
        period_ns = shorter(period_ns, PERF_EVENTS_PERIOD_NS);
    return period_ns;
}

/* The time for which the lanes can hold the deepest stacks, coming from every CPU. */
static int64_t time_to_fill_ns(const struct wire_settings *settings)
{
    int64_t stacks_per_lane = settings->ring_size / (settings->max_depth * sizeof(uint64_t));
    int64_t stacks_per_cpu = stacks_per_lane * WIRE_WATCHER_LANE / get_nprocs();
    return stacks_per_cpu * shorter(settings->interval_ns, LONGEST_PERIOD_NS);
}

struct pace pace_choose(const struct wire_settings *settings)
{
    /* Rounds come at a known pace, where samples and switches come from every CPU. */
    bool has_only_rounds = !(settings->subjects & ~(WIRE_WALL | WIRE_OFFCPU));
    int64_t busy_ns = period_up_to(has_only_rounds ? LONGEST_PERIOD_NS : USUAL_PERIOD_NS, settings);
    int64_t calm_ns = period_up_to(shorter(LONGEST_PERIOD_NS, time_to_fill_ns(settings)), settings);
    int64_t resting_ns =
        period_up_to(shorter(RESTING_PERIOD_NS, time_to_fill_ns(settings)), settings);
    bool may_rest = settings->subjects == WIRE_CPU && calm_ns > busy_ns;
    return (struct pace){{
        [LOAD_RESTING] = may_rest ? resting_ns : busy_ns,
        [LOAD_CALM] = may_rest ? calm_ns : busy_ns,
        [LOAD_BUSY] = busy_ns,
        [LOAD_FLOODED] = shorter(FLOODED_PERIOD_NS, busy_ns),
    }};
}

enum load pace_load_of_lane(const struct wire_settings *settings, size_t size)
{
    size_t quarter = settings->ring_size / 4;
    if (size > 3 * quarter)
        return LOAD_FLOODED;
    return size > quarter ? LOAD_BUSY : LOAD_RESTING;
}

/* It is not calm, since the files of a short-lived process are best opened while it lives. */
enum load pace_load_at_first(const struct wire_settings *settings, bool is_attached)
{
    bool takes_every_block =
        (settings->subjects & WIRE_NATIVEMEM && settings->nativemem_interval_bytes == 0) ||
        (settings->subjects & WIRE_ALLOC && settings->alloc_interval_bytes == 0);
    /* The watcher's first round sends every thread's stack through one lane. */
    bool may_meet_crowd = is_attached && settings->subjects & WIRE_THREAD_STATES;
    return takes_every_block || may_meet_crowd ? LOAD_FLOODED : LOAD_BUSY;
}
