#include "render/text_waits.h"

#include <inttypes.h>
#include <math.h>

#include "analyze/waits/summary.h"
#include "base/escape.h"
#include "base/memory.h"
#include "base/units.h"

#define ROWS_OF_LOCKS 3
#define ROWS_OF_THREADS 5
#define ROWS_OF_ENDLESS_WAITS 3
/* Under contention, some thread is in a short wait whenever a recording ends. */
#define LEAST_ENDLESS_NS (100 * NS_PER_MILLISECOND)

static const struct {
    enum thread_state state;
    const char *heading;
} STATE_COLUMNS[] = {
    {STATE_RUNNING, "Running"},   {STATE_READY, "Ready"},     {STATE_BLOCKED, "Blocked"},
    {STATE_PARKED, "Parked"},     {STATE_WAITING, "Waiting"}, {STATE_IO, "I/O"},
    {STATE_SLEEPING, "Sleeping"}, {STATE_PAUSED, "Paused"},
};

static size_t count_rows(const struct view *view, size_t count, size_t usual)
{
    size_t limit = view->style.top < 0 ? usual : view_row_limit(view, usual);
    return count < limit ? count : limit;
}

static void append_title(struct buffer *out, const char *title, size_t rows, size_t count)
{
    buffer_append_format(out, "\n%s", title);
    if (rows < count)
        buffer_append_format(out, " (%zu of %s)", rows, units_format_count((double)count).text);
    buffer_append_string(out, ":\n");
}

static void append_name(struct buffer *out, const char *before, struct text name)
{
    if (name.length == 0)
        return;
    buffer_append_string(out, before);
    escape_for_terminal(out, name);
}

static void append_lock(struct buffer *out, const struct wait_summary *summary,
                        const struct waited_lock *lock)
{
    AUTO_FREE char *waits = memory_format("%s wait%s", units_format_count(lock->waits).text,
                                          lock->waits == 1 ? " " : "s");
    buffer_append_format(out, "%9s %13s ", units_format_duration(lock->total_ns).text, waits);
    append_name(out, " ", wait_summary_class(summary, lock->class_name));
    if (lock->address)
        buffer_append_format(out, " 0x%" PRIx64, lock->address);
    append_name(out, " in ", wait_summary_function(summary, lock->waiter));
    buffer_append_byte(out, '\n');
    if (lock->holder_ns == 0)
        return;
    buffer_append_format(out, "%25s  %.0f%% held", "",
                         fmin(100, 100 * lock->holder_ns / lock->total_ns));
    append_name(out, " in ", wait_summary_function(summary, lock->holder));
    append_name(out, " from ", wait_summary_function(summary, lock->holder_caller));
    append_name(out, " by ", wait_summary_thread(summary, lock->holder_thread));
    buffer_append_byte(out, '\n');
}

void text_append_locks(struct buffer *out, const struct view *view)
{
    const struct wait_summary *summary = view->waits;
    size_t rows = count_rows(view, summary->lock_count, ROWS_OF_LOCKS);
    if (rows > 0)
        append_title(out, "Locks most waited for", rows, summary->lock_count);
    for (size_t i = 0; i < rows; i++)
        append_lock(out, summary, &summary->locks[i]);
}

static void append_thread(struct buffer *out, const struct wait_summary *summary,
                          const struct blocked_thread *thread, const bool *is_shown)
{
    for (size_t i = 0; i < ARRAY_LENGTH(STATE_COLUMNS); i++) {
        double nanoseconds = thread->state_ns[STATE_COLUMNS[i].state];
        if (is_shown[STATE_COLUMNS[i].state])
            buffer_append_format(out, "%9s",
                                 nanoseconds > 0 ? units_format_duration(nanoseconds).text : "-");
    }
    if (thread->blocks == BLOCKS_UNKNOWN)
        buffer_append_format(out, " %8s ", "?");
    else
        buffer_append_format(out, " %8s%c", units_format_count(thread->blocks).text,
                             thread->has_uncounted_blocks ? '+' : ' ');
    append_name(out, " ", wait_summary_thread(summary, thread->thread));
    buffer_append_byte(out, '\n');
}

void text_append_blocked_threads(struct buffer *out, const struct view *view)
{
    const struct wait_summary *summary = view->waits;
    size_t rows = count_rows(view, summary->thread_count, ROWS_OF_THREADS);
    while (view->style.top < 0 && rows > 1 && summary->threads[rows - 1].is_housekeeping)
        rows--;
    if (rows == 0)
        return;
    bool is_shown[STATE_COUNT] = {0};
    for (size_t i = 0; i < rows; i++) {
        for (enum thread_state state = 0; state < STATE_COUNT; state++)
            is_shown[state] |= summary->threads[i].state_ns[state] > 0;
    }

    append_title(out, "Threads blocked longest", rows, summary->thread_count);
    for (size_t i = 0; i < ARRAY_LENGTH(STATE_COLUMNS); i++) {
        if (is_shown[STATE_COLUMNS[i].state])
            buffer_append_format(out, "%9s", STATE_COLUMNS[i].heading);
    }
    buffer_append_format(out, " %8s  Thread\n", "Blocks");
    for (size_t i = 0; i < rows; i++)
        append_thread(out, summary, &summary->threads[i], is_shown);
}

void text_append_endless_waits(struct buffer *out, const struct view *view)
{
    const struct wait_summary *summary = view->waits;
    const struct endless_waits *endless = &summary->endless;
    if (endless->deadlock_count > 0)
        buffer_append_byte(out, '\n');
    deadlocks_describe(endless, summary->profile, summary->names, out);

    size_t first = 0;
    while (first < endless->count && endless->waits[first].deadlock)
        first++;
    size_t end = first;
    while (end < endless->count && endless->waits[end].event.duration_ns >= LEAST_ENDLESS_NS)
        end++;
    size_t rows = count_rows(view, end - first, ROWS_OF_ENDLESS_WAITS);
    if (rows > 0)
        append_title(out, "Waits that never ended", rows, end - first);
    for (size_t i = first; i < first + rows; i++) {
        buffer_append_string(out, "  ");
        endless_wait_describe(&endless->waits[i], summary->profile, summary->names, out);
        buffer_append_byte(out, '\n');
    }
}

static void append_pause_sum(struct buffer *out, const struct view *view, const char *title,
                             const struct view_pauses *sum)
{
    if (sum->count == 0)
        return;
    buffer_append_format(out, "%s: %s, taking %s", title, units_format_count(sum->count).text,
                         units_format_duration(sum->total_ns).text);
    if (view->end_ns > view->start_ns)
        buffer_append_format(out, " (%.1f%% of the time)",
                             100 * sum->total_ns / ((double)view->end_ns - view->start_ns));
    buffer_append_format(out, "; the longest took %s.\n",
                         units_format_duration(sum->longest_ns).text);
}

void text_append_pauses(struct buffer *out, const struct view *view)
{
    const struct pauses *pauses = &view->waits->pauses;
    append_pause_sum(out, view, "GC pauses", &pauses->collections);
    append_pause_sum(out, view, "Safepoints", &pauses->at_safepoints);
    append_pause_sum(out, view, "Waits to reach a safepoint", &pauses->to_safepoints);
}
