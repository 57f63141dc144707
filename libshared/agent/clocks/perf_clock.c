#include "agent/clocks/perf_clock.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "agent/agent.h"
#include "wire/perf_event.h"

#define PAGE machine_page_size()
#define RING_DATA_SIZE (2 * PAGE)
#define DESCRIPTOR_SHARE 16
/* Our descriptors sit near this or the limit, clear of the low numbers that programs count on. */
#define HIGH_DESCRIPTORS 1024

static _Atomic uint64_t open_count;

static uint64_t descriptor_limit(void)
{
    struct rlimit limit = {0};
    system_call(SYS_prlimit64, 0, RLIMIT_NOFILE, 0, (long)&limit);
    return limit.rlim_cur;
}

static int open_high(int64_t period_ns, bool includes_kernel, uint64_t limit)
{
    int low = wire_open_perf_event(period_ns, includes_kernel);
    if (low < 0)
        return low;
    uint64_t ceiling = limit < HIGH_DESCRIPTORS ? limit : HIGH_DESCRIPTORS;
    long floor = (long)(ceiling - ceiling / DESCRIPTOR_SHARE);
    int high = (int)system_call(SYS_fcntl, low, F_DUPFD_CLOEXEC, floor, 0);
    system_close(low);
    return high;
}

enum perf_opening perf_clock_open(struct perf_clock *clock, int64_t period_ns, bool is_proven_busy)
{
    uint64_t limit = descriptor_limit();
    uint64_t budget = limit / DESCRIPTOR_SHARE / (is_proven_busy ? 1 : 2);
    if (open_count >= budget)
        return PERF_OVER_BUDGET;

    bool includes_kernel = agent.settings.clock == WIRE_CLOCK_PERF;
    int descriptor = open_high(period_ns, includes_kernel, limit);
    if (descriptor < 0)
        return PERF_REFUSED;
    open_count++;
    *clock = (struct perf_clock){.is_open = true, .descriptor = descriptor};
    system_call(SYS_ioctl, descriptor, PERF_EVENT_IOC_ID, (long)&clock->id, 0);
    if (includes_kernel) {
        clock->ring = system_map(PAGE + RING_DATA_SIZE, MAP_SHARED, descriptor);
        if (!clock->ring) {
            perf_clock_close(clock);
            return PERF_REFUSED;
        }
    }
    system_call(SYS_ioctl, descriptor, PERF_EVENT_IOC_ENABLE, 0, 0);
    return PERF_OPENED;
}

bool perf_clock_is_intact(const struct perf_clock *clock)
{
    uint64_t id = 0;
    return clock->is_open &&
           system_call(SYS_ioctl, clock->descriptor, PERF_EVENT_IOC_ID, (long)&id, 0) == 0 &&
           id == clock->id;
}

void perf_clock_forget_after_fork(struct perf_clock *clock)
{
    if (perf_clock_is_intact(clock))
        system_close(clock->descriptor);
    open_count -= clock->is_open;
    *clock = (struct perf_clock){0};
}

void perf_clock_disable(const struct perf_clock *clock)
{
    if (perf_clock_is_intact(clock))
        system_call(SYS_ioctl, clock->descriptor, PERF_EVENT_IOC_DISABLE, 0, 0);
}

void perf_clock_close(struct perf_clock *clock)
{
    /* A child may hold a copy of the descriptor, which would keep the event alive. */
    perf_clock_disable(clock);
    struct perf_event_mmap_page *ring = clock->ring;
    perf_clock_forget_after_fork(clock);
    if (ring)
        system_unmap(ring, PAGE + RING_DATA_SIZE);
}

void perf_clock_set_period(const struct perf_clock *clock, int64_t period_ns)
{
    system_call(SYS_ioctl, clock->descriptor, PERF_EVENT_IOC_PERIOD, (long)&period_ns, 0);
}

void perf_clock_prefetch(const struct perf_clock *clock)
{
    if (!clock->ring)
        return;
    __builtin_prefetch(&clock->ring->data_head);
    for (size_t offset = PAGE; offset < PAGE + RING_DATA_SIZE; offset += PAGE)
        __builtin_prefetch((const uint8_t *)clock->ring + offset);
}

static uint64_t ring_head(const struct perf_clock *clock)
{
    return __atomic_load_n(&clock->ring->data_head, __ATOMIC_ACQUIRE);
}

/* Records are made of whole words, so no word wraps. */
static const void *ring_word(const struct perf_clock *clock, uint64_t position)
{
    return (const uint8_t *)clock->ring + PAGE + position % RING_DATA_SIZE;
}

/* Returns the position of the first sample at or after `position`, or `head`. */
static uint64_t next_sample(const struct perf_clock *clock, uint64_t position, uint64_t head)
{
    while (position < head) {
        const struct perf_event_header *header = ring_word(clock, position);
        if (header->size == 0)
            break;
        if (header->type == PERF_RECORD_SAMPLE)
            return position;
        position += header->size;
    }
    return head;
}

static uint64_t record_end(const struct perf_clock *clock, uint64_t position)
{
    return position + ((const struct perf_event_header *)ring_word(clock, position))->size;
}

size_t perf_clock_count_stacks(const struct perf_clock *clock)
{
    if (!clock->ring)
        return 0;
    size_t count = 0;
    uint64_t head = ring_head(clock);
    for (uint64_t at = next_sample(clock, clock->ring->data_tail, head); at < head; count++)
        at = next_sample(clock, record_end(clock, at), head);
    return count;
}

size_t perf_clock_take_stack(struct perf_clock *clock, uint64_t *addresses, size_t capacity)
{
    if (!clock->ring)
        return 0;
    uint64_t head = ring_head(clock);
    uint64_t start = next_sample(clock, clock->ring->data_tail, head);
    if (start == head)
        return 0;

    /* The header and the count come first. Among the addresses are marks of their context. */
    size_t depth = 0;
    uint64_t end = record_end(clock, start);
    for (uint64_t at = start + 2 * sizeof(uint64_t); at < end && depth < capacity;
         at += sizeof(uint64_t)) {
        uint64_t address = *(const uint64_t *)ring_word(clock, at);
        if (address >= (uint64_t)PERF_CONTEXT_MAX)
            continue;
        bool is_return_address = depth > 0;
        addresses[depth++] = address - is_return_address;
    }
    __atomic_store_n(&clock->ring->data_tail, end, __ATOMIC_RELEASE);
    return depth;
}

void perf_clock_discard_stacks(struct perf_clock *clock)
{
    if (clock->ring)
        __atomic_store_n(&clock->ring->data_tail, ring_head(clock), __ATOMIC_RELEASE);
}
