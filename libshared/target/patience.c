#include "target/patience.h"

#include <poll.h>

#include "base/memory.h"
#include "base/units.h"
#include "sys/clock.h"

#define SHORTEST_PAUSE_NS (50 * NS_PER_MICROSECOND)
#define LONGEST_PAUSE_NS (20 * NS_PER_MILLISECOND)
/* We notice a change at most this part of the wait too late. */
#define PAUSES_PER_WAIT 16

static const int ENDING_SIGNALS[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

struct patience patience_begin(int64_t limit_ns)
{
    struct patience patience = {.started_ns = clock_read_ns(CLOCK_MONOTONIC), .limit_ns = limit_ns};
    sigset_t held;
    sigemptyset(&held);
    for (size_t i = 0; i < ARRAY_LENGTH(ENDING_SIGNALS); i++) {
        /* A signal that is blocked stays pending even if it is ignored, as under nohup. */
        struct sigaction action;
        if (sigaction(ENDING_SIGNALS[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&held, ENDING_SIGNALS[i]);
    }
    pthread_sigmask(SIG_BLOCK, &held, &patience.mask);
    return patience;
}

void patience_end(struct patience *patience)
{
    pthread_sigmask(SIG_SETMASK, &patience->mask, NULL);
}

bool patience_is_interrupted(void)
{
    sigset_t pending;
    sigpending(&pending);
    for (size_t i = 0; i < ARRAY_LENGTH(ENDING_SIGNALS); i++) {
        if (sigismember(&pending, ENDING_SIGNALS[i]))
            return true;
    }
    return false;
}

bool patience_pause(const struct patience *patience, int descriptor)
{
    int64_t waited = clock_read_ns(CLOCK_MONOTONIC) - patience->started_ns;
    if (patience->limit_ns && waited > patience->limit_ns)
        return false;
    int64_t pause = SHORTEST_PAUSE_NS + waited / PAUSES_PER_WAIT;
    if (descriptor >= 0 || pause > LONGEST_PAUSE_NS)
        pause = LONGEST_PAUSE_NS;
    struct pollfd watched = {.fd = descriptor, .events = POLLIN};
    return ppoll(&watched, 1, &(struct timespec){.tv_nsec = pause}, NULL) > 0 ||
           !patience_is_interrupted();
}
