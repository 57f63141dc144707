#include "follow.h"

#include <signal.h>

#include "base/units.h"
#include "formats/readers.h"
#include "sys/clock.h"

#define REFRESH_INTERVAL_NS NS_PER_SECOND

struct follower {
    struct event_sink sink;
    struct report *report;
    int64_t next_refresh_ns;
    bool has_news;
    struct error *failure;
};

static volatile sig_atomic_t is_interrupted;

static void note_interruption(int signal_number)
{
    (void)signal_number;
    is_interrupted = true;
}

static bool refresh_if_due(void *context)
{
    struct follower *follower = context;
    if (follower->has_news && !follower->failure &&
        clock_read_ns(CLOCK_MONOTONIC) >= follower->next_refresh_ns) {
        follower->failure = report_refresh(follower->report);
        follower->has_news = false;
        follower->next_refresh_ns = clock_read_ns(CLOCK_MONOTONIC) + REFRESH_INTERVAL_NS;
    }
    return !is_interrupted && !follower->failure;
}

static struct error *accept_event(struct event_sink *sink, const struct event *event)
{
    struct follower *follower = (struct follower *)sink;
    follower->has_news = true;
    struct event_sink *next = report_sink(follower->report);
    return next->accept(next, event);
}

struct error *follow_read(const struct read_request *request, struct report *report)
{
    /* A second signal ends the process, in case the first finds it busy. */
    struct sigaction action = {.sa_handler = note_interruption, .sa_flags = SA_RESETHAND};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);

    struct follower follower = {.sink = {accept_event}, .report = report};
    struct read_request followed = *request;
    followed.sink = &follower.sink;
    followed.follow = true;
    input_set_idle_handler(request->input, refresh_if_due, &follower);
    input_follow_lines(request->input);
    struct error *error = readers_read(&followed);
    input_set_idle_handler(request->input, NULL, NULL);
    return error_first(follower.failure, error);
}
