#include "agent/lanes.h"

#include <sys/auxv.h>

#include "agent/agent.h"
#include "sys/system_call.h"

/* Since Linux 5.14. */
#define ADVICE_POPULATE 23
/* Since Linux 6.1. */
#define ADVICE_COLLAPSE 25
#define FEW_ENTRIES 24
#define FEW_USES 4
#define FEW_BYTES 16384
#define HUGE_PAGE_SIZE (2 << 20)
#define USES_WORTH_A_HUGE_PAGE 256

static struct {
    _Alignas(64) _Atomic bool is_busy;
    struct lane *_Atomic lane; /* mapped on first use */
} slots[WIRE_LANE_COUNT];

/* The kernel aligns a mapping that is made of whole huge pages. */
static size_t lane_size(void)
{
    size_t size = sizeof(struct lane) + wire_writer_storage_size(&agent.settings);
    return (size + HUGE_PAGE_SIZE - 1) / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE;
}

static struct lane *create_lane(size_t index)
{
    size_t size = lane_size();
    struct lane *lane = system_map_sparse(size);
    if (!lane)
        return NULL;
    system_advise(lane, size, MADV_DONTFORK);
    lane->index = index;
    wire_writer_init(&lane->writer, agent.shared, &agent.settings, index, lane->stack_storage);
    lane->java.writer = &lane->writer;
    lane->java.emulator = &lane->emulator;
    lane->python.walker.writer = &lane->writer;
    return lane;
}

static void populate(void *table, size_t size)
{
    size_t offset = (uintptr_t)table % getauxval(AT_PAGESZ);
    system_advise((char *)table - offset, offset + size, ADVICE_POPULATE);
}

/*
 * A hash table that is in use soon touches all its pages, and each would fault twice: to be read,
 * and to be written.
 */
static void populate_used_tables(struct lane *lane)
{
    if (lane->cfi_cache.misses >= FEW_ENTRIES)
        populate(&lane->cfi_cache, sizeof(lane->cfi_cache));
    if (lane->writer.key_count >= FEW_ENTRIES)
        populate(lane->writer.keys, sizeof(lane->writer.keys));
    if (lane->java.sites.frames_used >= FEW_ENTRIES)
        populate(lane->java.sites.sites, sizeof(lane->java.sites.sites));

    /* By the next time, the ring will have taken as much again. */
    const struct wire_writer *writer = &lane->writer;
    if (writer->position >= FEW_BYTES && writer->position <= writer->ring_size / 2)
        populate(writer->ring + writer->position, writer->position);
}

static struct lane *acquire(size_t index)
{
    if (atomic_exchange_explicit(&slots[index].is_busy, true, memory_order_acquire))
        return NULL;
    if (!slots[index].lane)
        slots[index].lane = create_lane(index);
    if (slots[index].lane && wire_begin_stack(&slots[index].lane->writer))
        return slots[index].lane;
    atomic_store_explicit(&slots[index].is_busy, false, memory_order_release);
    return NULL;
}

/* The first lane is tried first, so that its caches stay warm and the others cost no memory. */
struct lane *lanes_acquire(void)
{
    struct lane *lane = NULL;
    for (size_t index = 0; index < WIRE_WATCHER_LANE && !lane; index++)
        lane = acquire(index);
    return lane;
}

struct lane *lanes_acquire_for_watcher(void)
{
    return acquire(WIRE_WATCHER_LANE);
}

const struct lane *lanes_first(void)
{
    return slots[0].lane;
}

void lanes_release(struct lane *lane)
{
    lane->uses++;
    bool has_doubled = (lane->uses & (lane->uses - 1)) == 0;
    if (has_doubled && lane->uses >= FEW_USES)
        populate_used_tables(lane);
    /* A JVM fills half of one anyway. The kernel moves the lane there in the background. */
    if (lane->index == 0 && lane->java.jvm && lane->uses == USES_WORTH_A_HUGE_PAGE)
        system_advise(lane, HUGE_PAGE_SIZE, MADV_HUGEPAGE);
    atomic_store_explicit(&slots[lane->index].is_busy, false, memory_order_release);
}

void lanes_expect_jvm(void)
{
    struct lane *lane = acquire(0);
    if (!lane)
        return;
    system_advise(lane, HUGE_PAGE_SIZE, MADV_HUGEPAGE);
    system_advise(lane, HUGE_PAGE_SIZE, ADVICE_COLLAPSE);
    lanes_release(lane);
}

void lanes_unmap(void)
{
    for (size_t index = 0; index < WIRE_LANE_COUNT; index++) {
        if (slots[index].lane)
            system_unmap(slots[index].lane, lane_size());
    }
    lanes_forget();
}

void lanes_forget(void)
{
    for (size_t index = 0; index < WIRE_LANE_COUNT; index++) {
        slots[index].is_busy = false;
        slots[index].lane = NULL;
    }
}
