#include "collect/images.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/units.h"
#include "collect/slowdown.h"
#include "collect/stream.h"
#include "collect/taps/taps.h"
#include "sys/clock.h"
#include "target/process.h"
#include "wire/tallies.h"

#define DEPARTURE_PATIENCE_NS (3 * NS_PER_SECOND)
#define DEPARTURE_POLL_MICROSECONDS 500
/* The kernel adds up a process's CPU time thread by thread, which is slow for thousands. */
#define COSTS_BETWEEN_COUNTS 1000
/* A load is taken to last for this long after its last sign. */
#define LOAD_SPELL_NS (500 * NS_PER_MILLISECOND)
/* An image that ends cannot wait, so it gets more room. */
#define FINAL_QUEUE_LIMIT (2 * QUEUE_LIMIT)

/* The target can write anything to `shared`, so what we rely on is kept here. */
struct image {
    pid_t pid;
    bool is_attached;
    bool is_sampled_outside; /* and its CPU time is counted there */
    struct wire_header *shared;
    struct source *stream;
    struct tallies *tallies;   /* NULL unless calls are counted */
    struct sched_trace *trace; /* NULL without sched */
    int64_t cpu_ns;
    int64_t next_count_ns;
    uint64_t tails[WIRE_LANE_COUNT];
};

static void note_load(struct images *images, enum load load)
{
    images->loaded_until_ns[load] = clock_read_ns(CLOCK_MONOTONIC) + LOAD_SPELL_NS;
}

enum load images_load(const struct images *images)
{
    int64_t now_ns = clock_read_ns(CLOCK_MONOTONIC);
    enum load load = LOAD_FLOODED;
    while (load > LOAD_RESTING && now_ns >= images->loaded_until_ns[load])
        load--;
    return load;
}

static void drain_lane(struct images *images, struct image *image, size_t lane, uint64_t head)
{
    uint32_t ring_size = images->settings.ring_size;
    size_t size = head - image->tails[lane];
    if (size == 0 || size > ring_size)
        return;
    note_load(images, pace_load_of_lane(&images->settings, size));

    struct batch *batch = memory_require(malloc(sizeof(*batch) + size));
    *batch = (struct batch){.source = image->stream, .lane = lane, .size = size};
    const uint8_t *ring = wire_ring(image->shared, ring_size, lane);
    size_t offset = image->tails[lane] % ring_size;
    size_t before_wrap = size < ring_size - offset ? size : ring_size - offset;
    memcpy(batch->bytes, ring + offset, before_wrap);
    memcpy(batch->bytes + before_wrap, ring, size - before_wrap);

    image->tails[lane] = head;
    atomic_store_explicit(&image->shared->lanes[lane].tail, head, memory_order_release);
    if (images->settings.subjects == WIRE_CPU && stream_batch_can_wait(batch)) {
        queue_send_quietly(images->queue, batch);
    } else {
        note_load(images, LOAD_CALM);
        queue_send(images->queue, batch);
    }
}

static void drain_trace(struct images *images, struct image *image, size_t queue_limit)
{
    struct batch *batch =
        sched_trace_drain(&images->tracer, image->trace, images->queue->size < queue_limit);
    batch->source = image->stream;
    queue_send(images->queue, batch);
}

static void open_trace(struct images *images, struct image *image)
{
    if (images->settings.subjects & WIRE_SCHED && !image->trace)
        image->trace = sched_trace_open(&images->tracer, image->pid);
}

/* The watcher's lane is measured last and sent first, so no answer comes before its question. */
static void drain_image(struct images *images, struct image *image, size_t queue_limit)
{
    uint64_t heads[WIRE_LANE_COUNT];
    for (size_t lane = 0; lane < WIRE_LANE_COUNT; lane++)
        heads[lane] = atomic_load_explicit(&image->shared->lanes[lane].head, memory_order_acquire);
    if (image->trace)
        drain_trace(images, image, queue_limit);
    for (size_t turn = 0; turn < WIRE_LANE_COUNT && images->queue->size < queue_limit; turn++) {
        size_t lane = (WIRE_WATCHER_LANE + turn) % WIRE_LANE_COUNT;
        drain_lane(images, image, lane, heads[lane]);
    }
}

static void send_checkpoint(struct images *images, const struct image *image)
{
    struct batch *batch = memory_allocate(1, sizeof(*batch));
    *batch = (struct batch){.source = image->stream, .is_checkpoint = true};
    queue_send(images->queue, batch);
}

void images_checkpoint(struct images *images)
{
    for (size_t i = 0; i < images->count; i++) {
        send_checkpoint(images, &images->items[i]);
        tallies_read(images->items[i].tallies);
    }
}

void images_ask_for_resets(struct images *images)
{
    for (size_t i = 0; i < images->count; i++) {
        for (size_t lane = 0; lane < WIRE_LANE_COUNT; lane++)
            images->items[i].shared->lanes[lane].resets_asked++;
    }
}

static void add_totals(struct image_totals *totals, const struct image *image)
{
    totals->count++;
    totals->dropped_samples += image->shared->dropped_samples;
    totals->dropped_frees += image->shared->dropped_frees;
    totals->skipped_samples += image->shared->slowdown.skipped_samples;
    if (!totals->unhooked_allocator[0])
        memcpy(totals->unhooked_allocator, image->shared->unhooked_allocator,
               WIRE_ALLOCATOR_TEXT_SIZE - 1);
    totals->watcher_ns += image->shared->watcher_ns;
    totals->notes |= image->shared->notes;
    for (size_t lane = 0; lane < WIRE_LANE_COUNT; lane++) {
        totals->walks += image->shared->lanes[lane].walks;
        totals->handler_ns += image->shared->lanes[lane].handler_ns;
    }
}

static void end_image(struct images *images, struct image *image)
{
    struct batch *end = memory_allocate(1, sizeof(*end));
    *end = (struct batch){.source = image->stream, .is_last = true};
    for (size_t lane = 0; lane < WIRE_LANE_COUNT; lane++)
        end->published_samples += image->shared->lanes[lane].published_samples;
    taps_forget_image(images->taps, image->shared);
    drain_image(images, image, FINAL_QUEUE_LIMIT);
    send_checkpoint(images, image);
    queue_send(images->queue, end);
    tallies_end(image->tallies);

    if (image->trace)
        sched_trace_close(&images->tracer, image->trace);
    add_totals(&images->settled, image);
    munmap(image->shared, wire_shared_size(images->settings.ring_size));
    *image = images->items[--images->count];
}

static bool exists(pid_t pid)
{
    return kill(pid, 0) == 0 || errno != ESRCH;
}

static void count_cpu_time(struct images *images, struct image *image)
{
    int64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    int64_t now = process_cpu_ns(image->pid, images->settings.user_time_only);
    int64_t cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
    image->next_count_ns = clock_read_ns(CLOCK_MONOTONIC) + COSTS_BETWEEN_COUNTS * cost_ns;
    if (now == 0 || image->is_sampled_outside)
        return;
    if (images->state == WIRE_SAMPLING && now > image->cpu_ns)
        images->settled.cpu_ns += now - image->cpu_ns;
    image->cpu_ns = now;
}

/* Sealed, since a target that shrank the memory would crash us. Returns the descriptor or -1. */
static int create_shared(size_t size, size_t mapped_size, struct wire_header **shared)
{
    int descriptor = memfd_create("prof", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (descriptor < 0)
        return -1;
    if (ftruncate(descriptor, (off_t)size) == 0 &&
        fcntl(descriptor, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0) {
        *shared = mmap(NULL, mapped_size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
        if (*shared != MAP_FAILED)
            return descriptor;
    }
    close(descriptor);
    return -1;
}

void images_admit(struct images *images, int socket, pid_t pid, const struct wire_hello *hello)
{
    struct image image = {.pid = pid, .is_attached = hello->arrival == WIRE_AFTER_ATTACH};
    image.is_sampled_outside = hello->arrival == WIRE_AS_GO;
    if (image.is_attached)
        image.cpu_ns = process_cpu_ns(pid, images->settings.user_time_only);
    size_t size =
        wire_shared_size(images->settings.ring_size) + wire_tallies_size(&images->settings);
    int descriptor =
        create_shared(size, wire_shared_size(images->settings.ring_size), &image.shared);
    if (descriptor < 0) {
        images->settled.notes |= wire_note_bit(WIRE_NOTE_THREAD_UNSAMPLED);
        return;
    }
    image.shared->settings = images->settings;
    image.shared->sampling_since_ns = clock_read_ns(CLOCK_REALTIME);
    image.shared->state = images->state;
    image.shared->waits_at_exit = pid == images->parent_pid;
    image.shared->collector_pid = hello->pid == pid ? getpid() : 0;

    for (size_t i = 0; i < images->count; i++) {
        struct image *earlier = &images->items[i];
        if (earlier->pid != pid)
            continue;
        if (hello->arrival == WIRE_AFTER_EXEC) {
            image.shared->exec_cpu_ns = earlier->shared->exec_cpu_ns;
            image.cpu_ns = earlier->cpu_ns;
        }
        end_image(images, earlier);
        break;
    }

    image.tallies = tallies_create(&images->settings, descriptor, pid, images->queue);
    tallies_set_counting(image.tallies, images->state == WIRE_SAMPLING);
    image.stream = stream_create(pid, image.tallies);
    taps_add_image(images->taps, pid, image.shared);
    /* A new image waits, and has one thread. An attached agent should not wait for thousands. */
    if (!image.is_attached)
        open_trace(images, &image);
    images->items =
        memory_reserve(images->items, &images->capacity, images->count + 1, sizeof(image));
    images->items[images->count++] = image;
    note_load(images, pace_load_at_first(&images->settings, image.is_attached));
    wire_send_memory(socket, descriptor, size);
    close(descriptor);
    open_trace(images, &images->items[images->count - 1]);
}

void images_dismiss(struct images *images, pid_t pid)
{
    for (size_t i = images->count; i-- > 0;) {
        struct image *image = &images->items[i];
        if (image->pid != pid)
            continue;
        count_cpu_time(images, image);
        image->shared->state = WIRE_ENDED;
        end_image(images, image);
    }
}

void images_drain(struct images *images)
{
    for (size_t i = images->count; i-- > 0;) {
        struct image *image = &images->items[i];
        image->shared->heartbeat++;
        if (image->is_attached)
            note_load(images, LOAD_CALM);
        image->shared->slowdown.halvings = slowdown_halvings(images->queue);
        tallies_read_if_due(image->tallies);
        if (clock_read_ns(CLOCK_MONOTONIC) >= image->next_count_ns)
            count_cpu_time(images, image);
        if (exists(image->pid))
            drain_image(images, image, QUEUE_LIMIT);
        else
            end_image(images, image);
    }
}

static bool is_running(pid_t pid)
{
    /* A process that has ended but was not waited for has no program. */
    AUTO_FREE char *link = memory_format("/proc/%d/exe", pid);
    return access(link, F_OK) == 0 || errno != ENOENT;
}

/* So that once we have exited, the target takes no more signals and holds nothing of ours. */
static void await_departures(const struct images *images)
{
    int64_t deadline_ns = clock_read_ns(CLOCK_MONOTONIC) + DEPARTURE_PATIENCE_NS;
    for (size_t i = 0; i < images->count; i++) {
        const struct image *image = &images->items[i];
        /* A parent that waits for us is exiting, and may hold locks that its agent needs. */
        while (image->is_attached && !image->shared->has_left && !images->is_parent_exiting &&
               is_running(image->pid) && clock_read_ns(CLOCK_MONOTONIC) < deadline_ns)
            usleep(DEPARTURE_POLL_MICROSECONDS);
    }
}

void images_set_state(struct images *images, enum wire_state state)
{
    /* Before any agent is woken, and takes our CPU. */
    if (state == WIRE_ENDED)
        images->tracer.end_ns = clock_read_ns(CLOCK_REALTIME);
    for (size_t i = 0; i < images->count; i++) {
        if (state == WIRE_SAMPLING && images->state != WIRE_SAMPLING)
            images->items[i].shared->sampling_since_ns = clock_read_ns(CLOCK_REALTIME);
        images->items[i].shared->state = state;
        tallies_set_counting(images->items[i].tallies, state == WIRE_SAMPLING);
        syscall(SYS_futex, &images->items[i].shared->state, FUTEX_WAKE, 1);
        count_cpu_time(images, &images->items[i]);
    }
    if (state == WIRE_SAMPLING && images->state != WIRE_SAMPLING)
        images->tracer.start_ns = clock_read_ns(CLOCK_REALTIME);
    images->state = state;
    if (state != WIRE_ENDED)
        return;

    await_departures(images);
    while (images->count > 0)
        end_image(images, &images->items[images->count - 1]);
    sched_tracer_close(&images->tracer);
    free(images->items);
    images->items = NULL;
    images->capacity = 0;
}

void images_add_to_gauges(const struct images *images, struct gauges *gauges)
{
    for (size_t i = 0; i < images->count; i++)
        gauges_add(gauges, images->items[i].pid);
}

struct image_totals images_totals(const struct images *images)
{
    struct image_totals totals = images->settled;
    totals.dropped_samples += sched_tracer_lost(&images->tracer);
    for (size_t i = 0; i < images->count; i++)
        add_totals(&totals, &images->items[i]);
    return totals;
}

bool images_is_setting_up(const struct images *images, pid_t pid)
{
    for (size_t i = 0; i < images->count; i++) {
        const struct image *image = &images->items[i];
        if (image->pid == pid && !image->shared->is_set_up && !image->shared->has_left)
            return true;
    }
    return false;
}

struct error *images_review_patterns(const struct images *images, pid_t pid)
{
    for (size_t i = 0; i < images->count; i++) {
        if (images->items[i].pid == pid)
            return tallies_review_patterns(images->items[i].tallies, &images->settings.trace);
    }
    return NULL;
}
