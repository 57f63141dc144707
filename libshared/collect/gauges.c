#include "collect/gauges.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/units.h"
#include "collect/decoding.h"
#include "sys/clock.h"
#include "target/levels.h"

#define PERIOD_NS NS_PER_SECOND
#define PATIENCE_AT_END_SECONDS 1

struct gauges {
    struct queue *queue;
    int64_t next_round_ns; /* these three are the draining thread's */
    struct buffer gathered;
    bool has_thread;

    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct buffer wanted; /* the pids of the round that is to be read next */
    bool is_ending;
};

/* The writing thread */

static struct error *emit(struct decoding *decoding, const struct levels *levels)
{
    struct profile *profile = decoding->profile;
    string_id command = profile_intern_string(profile, levels->command);
    struct thread process = {command, command, .pid = levels->pid, .tid = levels->pid};
    struct event event = {
        .thread = profile_intern_thread(profile, &process),
        .time_ns = levels->time_ns,
        .samples = 1,
    };
    struct error *error = NULL;
    for (enum gauge gauge = 0; gauge < GAUGE_COUNT && !error; gauge++) {
        if (!levels->is_known[gauge])
            continue;
        event.type = gauge_event_type(profile, gauge);
        event.weight = (double)levels->values[gauge];
        event.size = gauge == GAUGE_CLASSES ? levels->unloaded_classes : 0;
        error = decoding->sink->accept(decoding->sink, &event);
    }
    return error;
}

static struct error *decode(struct source *source, struct decoding *decoding,
                            const struct batch *batch)
{
    (void)source;
    struct levels levels;
    memcpy(&levels, batch->bytes, sizeof(levels));
    return emit(decoding, &levels);
}

/* It keeps nothing, and so needs no last batch. */
static struct source gauge_source = {.decode = decode};

/* The reading thread */

/* Returns false once the recording is ending. */
static bool send_levels(struct gauges *gauges, const struct levels *levels)
{
    pthread_mutex_lock(&gauges->lock);
    bool goes_on = !gauges->is_ending;
    if (goes_on && gauges->queue->size < QUEUE_LIMIT)
        queue_send_copy(gauges->queue, &gauge_source, levels, sizeof(*levels));
    pthread_mutex_unlock(&gauges->lock);
    return goes_on;
}

static void destroy_readers(struct map *readers)
{
    for (size_t i = 0; i < readers->capacity; i++) {
        if (readers->entries[i].key)
            level_reader_destroy((struct level_reader *)readers->entries[i].value);
    }
    map_release(readers);
}

/* `readers` has one for each pid of the last round, and then for each of this one. */
static void read_round(struct gauges *gauges, const struct buffer *wanted, struct map *readers)
{
    const pid_t *pids = (const pid_t *)wanted->data;
    struct map kept = {0};
    for (size_t i = 0; i < wanted->length / sizeof(pid_t); i++) {
        if (map_find(&kept, pids[i]))
            continue;
        const uint64_t *known = map_find(readers, pids[i]);
        struct level_reader *reader =
            known ? (struct level_reader *)*known : level_reader_create(pids[i]);
        map_remove(readers, pids[i]);
        *map_insert(&kept, pids[i]) = (uintptr_t)reader;
        struct levels levels;
        if (level_reader_read(reader, &levels) && !send_levels(gauges, &levels))
            break;
    }
    destroy_readers(readers);
    *readers = kept;
}

/* Returns false at the end. */
static bool await_round(struct gauges *gauges, struct buffer *wanted)
{
    buffer_release(wanted);
    pthread_mutex_lock(&gauges->lock);
    while (!gauges->is_ending && gauges->wanted.length == 0)
        pthread_cond_wait(&gauges->changed, &gauges->lock);
    *wanted = gauges->wanted;
    gauges->wanted = (struct buffer){0};
    bool goes_on = !gauges->is_ending;
    pthread_mutex_unlock(&gauges->lock);
    return goes_on;
}

static void *read_rounds(void *gauges)
{
    pthread_setname_np(pthread_self(), "gauges");
    struct map readers = {0};
    AUTO_BUFFER wanted = {0};
    while (await_round(gauges, &wanted))
        read_round(gauges, &wanted, &readers);
    destroy_readers(&readers);
    return NULL;
}

/* The draining thread */

struct gauges *gauges_create(struct queue *queue)
{
    struct gauges *gauges = memory_allocate(1, sizeof(*gauges));
    *gauges = (struct gauges){
        .queue = queue,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    return gauges;
}

void gauges_destroy(struct gauges *gauges)
{
    if (!gauges)
        return;
    pthread_mutex_lock(&gauges->lock);
    gauges->is_ending = true;
    pthread_cond_signal(&gauges->changed);
    pthread_mutex_unlock(&gauges->lock);

    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += PATIENCE_AT_END_SECONDS;
    /* A thread that a target holds up is left behind, with what it uses. */
    if (gauges->has_thread && pthread_timedjoin_np(gauges->thread, NULL, &deadline) != 0)
        return;
    buffer_release(&gauges->gathered);
    buffer_release(&gauges->wanted);
    free(gauges);
}

bool gauges_are_due(const struct gauges *gauges)
{
    return clock_read_ns(CLOCK_MONOTONIC) >= gauges->next_round_ns;
}

int64_t gauges_next_round_ns(const struct gauges *gauges)
{
    return gauges->next_round_ns;
}

void gauges_add(struct gauges *gauges, pid_t pid)
{
    buffer_append(&gauges->gathered, &pid, sizeof(pid));
}

void gauges_start_round(struct gauges *gauges)
{
    if (gauges->gathered.length == 0)
        return;
    int64_t now_ns = clock_read_ns(CLOCK_MONOTONIC);
    bool is_on_time = now_ns - gauges->next_round_ns < PERIOD_NS / 2;
    gauges->next_round_ns = (is_on_time ? gauges->next_round_ns : now_ns) + PERIOD_NS;

    pthread_mutex_lock(&gauges->lock);
    buffer_release(&gauges->wanted);
    gauges->wanted = gauges->gathered;
    gauges->gathered = (struct buffer){0};
    pthread_cond_signal(&gauges->changed);
    pthread_mutex_unlock(&gauges->lock);
    if (!gauges->has_thread)
        gauges->has_thread = pthread_create(&gauges->thread, NULL, read_rounds, gauges) == 0;
}
