#include "analyze/waits/summary.h"

#include <math.h>
#include <stdlib.h>

void wait_tally_init(struct wait_tally *tally, struct profile *profile)
{
    *tally = (struct wait_tally){
        .profile = profile, .threads.profile = profile, .deadlocks.profile = profile};
    lock_tally_init(&tally->locks, profile);
}

void wait_tally_release(struct wait_tally *tally)
{
    lock_tally_release(&tally->locks);
    thread_tally_release(&tally->threads);
    deadlock_finder_release(&tally->deadlocks);
}

static void add_pause(struct view_pauses *sum, const struct event *event)
{
    sum->count += event->samples;
    sum->total_ns += event->weight;
    sum->longest_ns = fmax(sum->longest_ns, fmin(event->weight, (double)event->duration_ns));
}

void wait_tally_add(struct wait_tally *tally, const struct event *event)
{
    const struct event_type *type = profile_event_type(tally->profile, event->type);
    struct pauses *pauses = &tally->pauses;
    if (type->family == FAMILY_CPU || type->unit != UNIT_NANOSECONDS)
        return;
    if (type->family == FAMILY_GC_PAUSE && !(type->flags & EVENT_TYPE_SECOND_CHOICE))
        add_pause(&pauses->collections, event);
    if (type->family == FAMILY_SAFEPOINT) {
        bool is_approach = names_is_safepoint_approach(tally->profile, type);
        add_pause(is_approach ? &pauses->to_safepoints : &pauses->at_safepoints, event);
    }
    lock_tally_add(&tally->locks, event);
    thread_tally_add(&tally->threads, event);
    deadlock_finder_add(&tally->deadlocks, event);
}

struct wait_summary wait_summary_build(struct wait_tally *tally, struct names *names)
{
    struct wait_summary summary = {tally->profile, names, .pauses = tally->pauses};
    summary.locks = lock_tally_list(&tally->locks, &summary.lock_count);
    summary.threads = thread_tally_list(&tally->threads, &summary.thread_count);
    summary.endless = deadlock_finder_conclude(&tally->deadlocks);
    return summary;
}

void wait_summary_release(struct wait_summary *summary)
{
    free(summary->locks);
    free(summary->threads);
    endless_waits_release(&summary->endless);
}

struct text wait_summary_class(const struct wait_summary *summary, string_id class_name)
{
    string_id name = names_of_class(summary->names, class_name);
    return profile_text(summary->profile, name);
}

struct text wait_summary_function(const struct wait_summary *summary, function_id function)
{
    string_id name = names_of_function(summary->names, function);
    return profile_text(summary->profile, name);
}

struct text wait_summary_thread(const struct wait_summary *summary, thread_id thread)
{
    string_id name = names_of_thread(summary->profile, thread);
    return profile_text(summary->profile, name);
}
