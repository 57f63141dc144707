#include "inspect/locks.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/memory.h"
#include "inspect/groups.h"

struct lock_thread {
    pid_t tid;
    struct buffer label; /* the name, escaped, and the id */
    struct buffer state; /* escaped */
    struct buffer stack;
    uint64_t awaited;           /* the address of the lock, or 0 */
    struct buffer awaited_kind; /* escaped */
    bool waits_endlessly;
    size_t search; /* the first search for a cycle that passed here, from 1 */
};

struct lock_wait {
    uint64_t address;
    size_t rivals; /* all who wait for that lock */
    pid_t tid;
    size_t thread;
};

void locks_add_thread(struct locks *locks, const struct seen_thread *seen)
{
    locks->threads = memory_reserve(locks->threads, &locks->thread_capacity,
                                    locks->thread_count + 1, sizeof(*locks->threads));
    struct lock_thread *thread = &locks->threads[locks->thread_count++];
    *map_insert(&locks->thread_numbers, seen->tid) = locks->thread_count;
    thread->tid = seen->tid;
    escape_for_terminal(&thread->label, seen->name);
    buffer_append_format(&thread->label, " (%d)", seen->tid);
    escape_for_terminal(&thread->state, seen->state);
    buffer_append_text(&thread->stack, seen->detailed_stack);
}

void locks_add_wait(struct locks *locks, uint64_t address, struct text kind, bool is_endless)
{
    size_t last = locks->thread_count - 1;
    struct lock_thread *thread = &locks->threads[last];
    thread->awaited = address;
    thread->waits_endlessly = is_endless;
    escape_for_terminal(&thread->awaited_kind, kind);
    locks->waits = memory_reserve(locks->waits, &locks->wait_capacity, locks->wait_count + 1,
                                  sizeof(*locks->waits));
    locks->waits[locks->wait_count++] =
        (struct lock_wait){.address = address, .tid = thread->tid, .thread = last};
}

static struct lock_thread *holder_of(struct locks *locks, uint64_t address)
{
    const uint64_t *tid = map_find(&locks->holders, address);
    const uint64_t *number = tid ? map_find(&locks->thread_numbers, *tid) : NULL;
    return number ? &locks->threads[*number - 1] : NULL;
}

static int compare_waits(const void *first, const void *second)
{
    const struct lock_wait *one = first;
    const struct lock_wait *other = second;
    if (one->rivals != other->rivals)
        return one->rivals > other->rivals ? -1 : 1;
    if (one->address != other->address)
        return one->address < other->address ? -1 : 1;
    return (one->tid > other->tid) - (one->tid < other->tid);
}

static void sort_waits(struct locks *locks)
{
    AUTO_MAP counts = {0};
    for (size_t i = 0; i < locks->wait_count; i++)
        ++*map_insert(&counts, locks->waits[i].address);
    for (size_t i = 0; i < locks->wait_count; i++)
        locks->waits[i].rivals = *map_insert(&counts, locks->waits[i].address);
    if (locks->wait_count > 0)
        qsort(locks->waits, locks->wait_count, sizeof(*locks->waits), compare_waits);
}

static void write_holder(struct locks *locks, uint64_t address, struct output *output)
{
    struct lock_thread *holder = holder_of(locks, address);
    const uint64_t *readers = map_find(&locks->readers, address);
    if (holder) {
        output_format(output, "  held by %s, %s:\n", buffer_text(&holder->label).data,
                      buffer_text(&holder->state).data);
        groups_write_lines(buffer_text(&holder->stack), output);
    } else if (readers) {
        output_format(output, "  held by %" PRIu64 " reader%s\n", *readers,
                      *readers == 1 ? "" : "s");
    } else {
        output_string(output, "  held by [unknown holder]\n");
    }
}

void locks_write(struct locks *locks, struct output *output)
{
    sort_waits(locks);
    for (size_t first = 0; first < locks->wait_count; first += locks->waits[first].rivals) {
        const struct lock_wait *waits = &locks->waits[first];
        output_format(output, "\nLock 0x%" PRIx64 " (%s) blocks %zu thread%s:", waits->address,
                      buffer_text(&locks->threads[waits->thread].awaited_kind).data, waits->rivals,
                      waits->rivals == 1 ? "" : "s");
        for (size_t i = 0; i < waits->rivals; i++)
            output_format(output, "%s %s", i > 0 ? "," : "",
                          buffer_text(&locks->threads[waits[i].thread].label).data);
        output_string(output, "\n");
        write_holder(locks, waits->address, output);
    }
}

static struct lock_thread *blocker_of(struct locks *locks, const struct lock_thread *thread)
{
    return thread->waits_endlessly ? holder_of(locks, thread->awaited) : NULL;
}

static void append_cycle(struct locks *locks, struct lock_thread *start, struct buffer *lines)
{
    struct lock_thread *thread = start;
    do {
        struct lock_thread *holder = blocker_of(locks, thread);
        buffer_append_format(lines, "%s waits for 0x%" PRIx64 " (%s), held by %s\n",
                             buffer_text(&thread->label).data, thread->awaited,
                             buffer_text(&thread->awaited_kind).data,
                             buffer_text(&holder->label).data);
        thread = holder;
    } while (thread != start);
}

void locks_find_deadlocks(struct locks *locks, struct buffer *lines)
{
    for (size_t search = 1; search <= locks->thread_count; search++) {
        struct lock_thread *thread = &locks->threads[search - 1];
        for (; thread && !thread->search; thread = blocker_of(locks, thread))
            thread->search = search;
        if (thread && thread->search == search)
            append_cycle(locks, thread, lines);
    }
}

void locks_release(struct locks *locks)
{
    for (size_t i = 0; i < locks->thread_count; i++) {
        buffer_release(&locks->threads[i].label);
        buffer_release(&locks->threads[i].state);
        buffer_release(&locks->threads[i].stack);
        buffer_release(&locks->threads[i].awaited_kind);
    }
    free(locks->threads);
    free(locks->waits);
    map_release(&locks->thread_numbers);
    map_release(&locks->holders);
    map_release(&locks->readers);
    *locks = (struct locks){0};
}
