/* What reports say of waits, states, holders and pauses, for events whose truth is written here. */

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/memory.h"
#include "base/units.h"
#include "collected.h"
#include "model/spelling.h"
#include "report/report.h"
#include "scratch.h"

#define START_NS (1714607995 * NS_PER_SECOND)
#define MOST_HOLDERS 3

enum kind {
    END,
    CPU,
    WALL,
    OFFCPU,
    SCHED,
    MONITOR,
    PARK,
    NATIVE,
    SLEEP,
    GC,
    APPROACH,
    OPERATION
};

static const struct {
    const char *name;
    enum event_family family;
    enum thread_state state;
} KINDS[] = {
    [CPU] = {"jdk.ExecutionSample", FAMILY_CPU, STATE_RUNNING},
    [WALL] = {"profiler.WallClockSample", FAMILY_WALL, STATE_RUNNING},
    [OFFCPU] = {"profiler.OffCpu", FAMILY_OFFCPU, STATE_SLEEPING},
    [SCHED] = {"profiler.ThreadState", FAMILY_SCHED, STATE_RUNNING},
    [MONITOR] = {"jdk.JavaMonitorEnter", FAMILY_LOCK, STATE_BLOCKED},
    [PARK] = {"jdk.ThreadPark", FAMILY_LOCK, STATE_PARKED},
    [NATIVE] = {"profiler.NativeLock", FAMILY_NATIVELOCK, STATE_BLOCKED},
    [SLEEP] = {"jdk.ThreadSleep", FAMILY_OTHER, STATE_SLEEPING},
    [GC] = {"jdk.GCPhasePause", FAMILY_GC_PAUSE, STATE_UNKNOWN},
    [APPROACH] = {"jdk.SafepointBegin", FAMILY_SAFEPOINT, STATE_UNKNOWN},
    [OPERATION] = {"jdk.ExecuteVMOperation", FAMILY_SAFEPOINT, STATE_UNKNOWN},
};

struct holder {
    const char *thread;
    const char *frames;
    uint32_t share;
};

/* A thread's id is its first letter. Times are in milliseconds. */
struct wait {
    enum kind kind;
    const char *thread;
    const char *frames;
    int64_t start;
    int64_t length;
    int64_t weight; /* the length by default */
    int samples;    /* 1 by default; CONTINUED for 0 */
    enum thread_state state;
    const char *lock;
    uint64_t address;
    uint64_t java_id;
    bool is_unfinished;
    struct holder holders[MOST_HOLDERS];
};

#define CONTINUED (-1)

static thread_id thread_of(struct profile *profile, const char *name, uint64_t java_id)
{
    struct thread thread = {profile_intern_string(profile, name), .pid = 7, .tid = name[0],
                            .java_id = java_id};
    return profile_intern_thread(profile, &thread);
}

static stack_id stack_of(struct profile *profile, const char *frames)
{
    stack_id stack = STACK_NONE;
    for (struct text rest = text_of(frames); rest.length > 0;)
        stack = profile_push(profile, stack, spelling_parse_frame(profile, text_split(&rest, ';')));
    return stack;
}

static holding_id holders_of(struct profile *profile, const struct wait *wait)
{
    holding_id list = 0;
    for (size_t i = MOST_HOLDERS; i-- > 0;) {
        const struct holder *holder = &wait->holders[i];
        if (holder->share == 0)
            continue;
        struct holding holding = {list, .stack = stack_of(profile, holder->frames),
                                  .share = holder->share};
        holding.thread = holder->thread ? thread_of(profile, holder->thread, 0) : 0;
        list = profile_intern_holding(profile, &holding);
    }
    return list;
}

static struct event event_of(struct profile *profile, const struct wait *wait)
{
    struct event_type type = {
        .name = profile_intern_string(profile, KINDS[wait->kind].name),
        .family = KINDS[wait->kind].family,
        .unit = UNIT_NANOSECONDS,
        .flags = wait->kind == CPU || wait->kind == WALL ? EVENT_TYPE_COUNTS_SAMPLES : 0,
    };
    return (struct event){
        .type = profile_intern_event_type(profile, &type),
        .thread = thread_of(profile, wait->thread, wait->java_id),
        .stack = stack_of(profile, wait->frames),
        .class_name = profile_intern_string(profile, wait->lock ?: ""),
        .state = wait->state ?: KINDS[wait->kind].state,
        .holders = holders_of(profile, wait),
        .is_unfinished = wait->is_unfinished,
        .time_ns = START_NS + wait->start * NS_PER_MILLISECOND,
        .duration_ns = wait->length * NS_PER_MILLISECOND,
        .address = wait->address,
        .samples = wait->samples == CONTINUED ? 0 : wait->samples ?: 1,
        .weight = (double)(wait->weight ?: wait->length) * NS_PER_MILLISECOND,
    };
}

static const struct option_group GROUPS[] = {
    {"", REPORT_OUTPUT_OPTIONS, 0}, {"", REPORT_SELECTION_OPTIONS, 0}, {"", REPORT_VIEW_OPTIONS, 0},
    {"", REPORT_NAMING_OPTIONS, 0}, {"", REPORT_TABLE_OPTIONS, 0},     {0},
};

/* Reports on a recording of ten seconds, into the file "out". The flags are separated by spaces. */
static struct error *run(const struct wait *waits, const char *flags, bool is_recording)
{
    AUTO_FREE char *line = memory_format("test -q -o out %s", flags);
    char *words[16] = {strtok(line, " ")};
    for (size_t i = 1; words[i - 1]; i++)
        words[i] = strtok(NULL, " ");
    struct report_options options = {.is_recording = is_recording};
    options_parse(&(struct tool_spec){"test", .groups = GROUPS}, words, &options, NULL);

    struct profile *profile = profile_create();
    profile->facts =
        (struct profile_facts){START_NS, START_NS + 10 * NS_PER_SECOND, .times_are_epoch = true};
    struct report *report = NULL;
    struct error *error = report_create(profile, &options, "collapsed", &report);
    for (; waits->kind != END && !error; waits++) {
        struct event event = event_of(profile, waits);
        error = report_sink(report)->accept(report_sink(report), &event);
    }
    error = error ? error : report_finish(report);
    report_destroy(report);
    profile_destroy(profile);
    report_options_release(&options);
    return error;
}

static void expect(const struct wait *waits, const char *flags, const char *expected)
{
    assert_null(run(waits, flags, false));
    AUTO_FREE char *actual = scratch_read("out");
    if (strcmp(actual, expected) != 0)
        fail_msg("with '%s', expected\n%sbut got\n%s", flags, expected, actual);
}

static void expect_whether(bool is_there, const struct wait *waits, const char *flags,
                           const char *part)
{
    assert_null(run(waits, flags, false));
    AUTO_FREE char *actual = scratch_read("out");
    if ((strstr(actual, part) != NULL) != is_there)
        fail_msg("with '%s', expected%s\n%s\nin\n%s", flags, is_there ? "" : " no", part, actual);
}

static void expect_part(const struct wait *waits, const char *flags, const char *part)
{
    expect_whether(true, waits, flags, part);
}

static void expect_refusal(struct error *error, const char *part)
{
    assert_non_null(error);
    assert_non_null(strstr(error_message(error), part));
    error_destroy(error);
}

static const struct wait CONTENDED[] = {
    {MONITOR, "a", "p/A.wait", 0, 1000, .lock = "p/L", .address = 16,
     .holders = {{"h", "p/H.run;p/H.slow;java/lang/Thread.sleep", 700},
                 {"i", "p/H.quick", 200},
                 {NULL, "", 100}}},
    {MONITOR, "b", "p/B.wait", 1000, 500, .lock = "p/L", .address = 16,
     .holders = {{"h", "", 1000}}},
    {PARK, "a", "p/A.park;java/util/concurrent/locks/LockSupport.park", 2000, 300,
     .lock = "p/Sync"},
    {NATIVE, "b", "take", 3000, 20, .lock = "pthread_mutex_t", .address = 0xab,
     .holders = {{"h", "keep", 1000}}},
    {CPU, "h", "p/H.quick", .weight = 10},
    {0},
};

static void holders_share_the_same_waiting_time(void **state)
{
    (void)state;
    expect(CONTENDED, "--holders",
           "[held by h];p/L 500000000\n"
           "[unknown holder];p/L 100000000\n"
           "[unknown holder];p/Sync 300000000\n"
           "p/H.quick;p/L 200000000\n"
           "p/H.run;p/H.slow;java/lang/Thread.sleep;p/L 700000000\n");
    expect(CONTENDED, "--holders --nativelock --threads",
           "[h tid=104];keep;pthread_mutex_t 20000000\n");
    expect(CONTENDED + 3, "--holders", "keep;pthread_mutex_t 20000000\n");
    expect_part(CONTENDED, "--holders --threads", "[unknown thread];[unknown holder];p/Sync 3");
    expect_part(CONTENDED, "--holders -f text", "lock holders: 1.8 s in 3 samples from 2 threads");
    expect_refusal(run(CONTENDED, "--holders --cpu", false), "not 'cpu'");
}

static void threads_choose_the_waits_and_names_choose_the_holders(void **state)
{
    (void)state;
    expect(CONTENDED, "--holders --thread b", "[held by h];p/L 500000000\n");
    expect(CONTENDED, "--holders -I quick", "p/H.quick;p/L 200000000\n");
    expect(CONTENDED, "--holders --state parked", "[unknown holder];p/Sync 300000000\n");
}

static void holders_change_a_conversion_but_never_a_recording(void **state)
{
    (void)state;
    assert_null(run(CONTENDED, "--holders --nativelock -f jfr", false));
    AUTO_COLLECTED converted = collect_file("out");
    assert_string_equal(converted.stacks, "keep 1 20000000\n");

    assert_null(run(CONTENDED, "--holders -o whole.jfr", true));
    AUTO_COLLECTED recorded = collect_file("whole.jfr");
    assert_int_equal(recorded.count, ARRAY_LENGTH(CONTENDED) - 1);
    assert_non_null(strstr(recorded.stacks, "take 1 20000000\n"));
    expect_refusal(run(CONTENDED, "--holders -f jfr", true), "give --holders to prof-report");
}

static void a_page_has_the_holders_beside_the_waits(void **state)
{
    (void)state;
    assert_null(run(CONTENDED, "--nativelock -f html", false));
    AUTO_COLLECTED page = collect_file("out");
    assert_non_null(strstr(page.events, "nativelock holders"));
    assert_non_null(strstr(page.stacks, "take;"));
    assert_non_null(strstr(page.stacks, "keep;"));
}

static void the_summary_names_each_lock_and_its_main_holder(void **state)
{
    (void)state;
    expect_part(CONTENDED, "-f text",
                "Locks most waited for:\n"
                "    1.5 s       2 waits  p/L in p/A.wait\n"
                "                           47% held in p/H.slow from p/H.run by [h tid=104]\n"
                "   300 ms       1 wait   p/Sync in p/A.park\n"
                "    20 ms       1 wait   pthread_mutex_t 0xab in take\n");
    expect_part(
        CONTENDED, "-f json",
        "{\"class\": \"p/L\", \"address\": null, \"total_ns\": 1500000000, \"waits\": 2, "
        "\"longest_ns\": 1000000000, \"function\": \"p/A.wait\", \"holder\": {\"function\": "
        "\"p/H.slow\", \"caller\": \"p/H.run\", \"thread\": \"[h tid=104]\", \"total_ns\": "
        "700000000}}");
    expect_whether(false, CONTENDED, "-f text --cpu", "Locks");
}

static void a_lock_that_moves_is_one_and_locks_of_one_class_are_two(void **state)
{
    (void)state;
    static const struct wait WAITS[] = {
        {PARK, "a", "p/A.one", 0, 100, .lock = "p/L", .address = 16},
        {PARK, "a", "p/A.two", 0, 100, .lock = "p/L", .address = 32},
        {PARK, "a", "p/A.one", 0, 100, .lock = "p/L", .address = 32},
        {PARK, "a", "p/A.other", 0, 50, .lock = "p/L", .address = 48},
        {0},
    };
    expect_part(
        WAITS, "-f text",
        "300 ms       3 waits  p/L in p/A.one\n    50 ms       1 wait   p/L in p/A.other\n");
}

static void the_main_holder_is_where_the_time_divides(void **state)
{
    (void)state;
    static const struct wait WAITS[] = {
        {NATIVE, "a", "take", 0, 1000, .address = 16,
         .holders = {{"h", "main;keep;read", 500},
                     {"h", "main;keep;parse;__memcpy", 400},
                     {"i", "main;peek", 100}}},
        {0},
    };
    expect_part(WAITS, "-f text", "90% held in keep from main by [h tid=104]\n");
}

static const struct wait STATES[] = {
    {SCHED, "idle", "", 0, 10000, .state = STATE_PARKED},
    {SCHED, "Finalizer", "", 0, 10000, .state = STATE_WAITING},
    {SCHED, "a", "", 0, 4000, 3000, .samples = 40},
    {SCHED, "a", "", 0, 4000, 1000, .samples = 39, .state = STATE_READY},
    {SCHED, "a", "p/A.f", 4000, 1000, .state = STATE_BLOCKED},
    {SCHED, "a", "p/A.f", 5000, 1000, .samples = CONTINUED, .state = STATE_BLOCKED},
    {SCHED, "a, renamed", "p/A.g", 6000, 2000, .samples = 2, .state = STATE_IO},
    {SCHED, "a, renamed", "p/A.g", 8000, 1500, .state = STATE_SLEEPING},
    {SCHED, "a, renamed", MARKER_GC_PAUSE, 9500, 500, .state = STATE_PAUSED},
    {WALL, "a", "p/A.f", 4000, 1950, 2000, .samples = 40, .state = STATE_BLOCKED},
    {0},
};

static void a_span_shows_its_state_as_a_leaf(void **state)
{
    (void)state;
    expect(STATES, "--sched --thread a*",
           "[GC pause] 500000000\n"
           "[running] 3000000000\n"
           "[waiting for a CPU] 1000000000\n"
           "p/A.f;[blocked on a lock] 2000000000\n"
           "p/A.g;[blocked on I/O] 2000000000\n"
           "p/A.g;[sleeping] 1500000000\n");
    expect(STATES, "--sched -I CPU", "[waiting for a CPU] 1000000000\n");
    expect_whether(false, STATES, "--sched -f text", "has no stack");
}

static void each_state_can_be_selected(void **state)
{
    (void)state;
    expect(STATES, "--sched --state ready", "[waiting for a CPU] 1000000000\n");
    expect(STATES, "--sched --state running", "[running] 3000000000\n");
    expect(STATES, "--sched --state runnable",
           "[running] 3000000000\n[waiting for a CPU] 1000000000\n");
    expect(STATES, "--sched --state io,paused",
           "[GC pause] 500000000\np/A.g;[blocked on I/O] 2000000000\n");
    expect(STATES, "--sched --state sleeping", "p/A.g;[sleeping] 1500000000\n");
    expect(STATES, "--wall --state sleeping", "p/A.f 40\n");
}

static void threads_that_wait_for_locks_come_before_idle_ones(void **state)
{
    (void)state;
    expect_part(STATES, "-f text",
                "Threads blocked longest (2 of 3):\n"
                "  Running    Ready  Blocked   Parked      I/O Sleeping   Paused   Blocks  Thread\n"
                "      3 s      1 s      2 s        -      2 s    1.5 s   500 ms        4  [a, "
                "renamed tid=97]\n"
                "        -        -        -     10 s        -        -        -        1  [idle "
                "tid=105]\n");
}

static void without_spans_a_thread_takes_the_next_best_account(void **state)
{
    (void)state;
    static const struct wait WAITS[] = {
        {WALL, "a", "f", 0, 1950, 2000, .samples = 40, .state = STATE_SLEEPING},
        {WALL, "b", "f", 0, 1950, 2000, .samples = 40, .state = STATE_SLEEPING},
        {OFFCPU, "b", "f", 0, 1990, .samples = 7},
        {SLEEP, "c", "f", 0, .length = 30},
        {MONITOR, "c", "f", 30, .length = 20},
        {0},
    };
    expect_part(WAITS, "-f json",
                "97]\", \"source\": \"wall\", \"blocks\": null, \"blocked_ns\": 2000000000,");
    expect_part(WAITS, "-f json",
                "98]\", \"source\": \"wall\", \"blocks\": 7, \"blocked_ns\": 2000000000,");
    expect_part(WAITS, "-f json",
                "99]\", \"source\": \"waits\", \"blocks\": 2, \"blocked_ns\": 50000000,");
    expect(WAITS, "--offcpu --threads", "[b tid=98];f 1990000000\n");
}

static void a_wait_is_the_own_cost_of_the_code_that_asked_for_it(void **state)
{
    (void)state;
    static const struct wait WAITS[] = {
        {WALL, "a", "p/A.nap;java/lang/Thread.sleep;__futex_wait;schedule_[k]", .samples = 3},
        {WALL, "a", "p/A.copy;__memcpy", .samples = 1},
        {OFFCPU, "a", "p/A.load;java/io/FileInputStream.read;__libc_read", .length = 5},
        {0},
    };
    expect_part(WAITS, "--wall -f json", "\"p/A.nap\", \"self\": 3");
    expect_part(WAITS, "--wall -f json", "\"__memcpy\", \"self\": 1");
    expect_part(WAITS, "--offcpu -f json", "\"p/A.load\", \"self\": 5000000");
    expect_part(CONTENDED, "--holders -f json", "\"p/H.slow\", \"self\": 700000000");
}

static void a_virtual_thread_is_not_its_carrier(void **state)
{
    (void)state;
    static const struct wait WAITS[] = {
        {PARK, "a virtual one", "f", 100, 30, .java_id = 9},
        {PARK, "b virtual one", "f", 200, 30, .java_id = 9},
        {SCHED, "a, starting", "", 0, 5, .state = STATE_SLEEPING},
        {SCHED, "a carrier", "", 5, 995, .state = STATE_SLEEPING, .java_id = 8},
        {0},
    };
    expect_part(WAITS, "-f text",
                "    60 ms        -        2  [b virtual one tid=98]\n"
                "        -      1 s        2  [a carrier tid=97]\n\n");
}

static void a_window_takes_its_part_of_a_span(void **state)
{
    (void)state;
    static const struct wait WAITS[] = {
        {WALL, "a", "f", 500, 2000, 2100, .samples = 21},
        {MONITOR, "a", "f", 500, .length = 2000},
        {SCHED, "a", "", 0, 4000, 1000, .samples = 8},
        {0},
    };
    expect(WAITS, "--wall --from 1s --to 2s", "f 10\n");
    expect(WAITS, "--wall --from 2500ms --total", "f 100000000\n");
    expect(WAITS, "--wall --slice 1s", "[t=0.000];f 5\n[t=1.000];f 10\n[t=2.000];f 6\n");
    expect(WAITS, "--lock --from 1s --to 1200ms", "f 200000000\n");
    expect(WAITS, "--lock --from 2500ms", "");
    expect(WAITS, "--lock --to 500ms", "");
    expect(WAITS, "--lock --slice 1s",
           "[t=0.000];f 500000000\n[t=1.000];f 1000000000\n[t=2.000];f 500000000\n");
    expect(WAITS, "--sched --to 1s", "[running] 250000000\n");
    expect(WAITS, "--sched --to 1s --samples", "[running] 2\n");
}

static void a_deadlock_is_shown_as_its_cycle(void **state)
{
    (void)state;
    static const struct wait WAITS[] = {
        {MONITOR, "z", "p/Z.f", 7000, 3000, .lock = "p/X", .is_unfinished = true,
         .holders = {{"a", "", 1000}}},
        {MONITOR, "a", "p/A.f", 1000, 4000, .lock = "p/Y", .is_unfinished = true},
        {MONITOR, "a", "p/A.f", 5000, 5000, .lock = "p/Y", .is_unfinished = true,
         .holders = {{"b", "", 1}, {"z", "", 999}}},
        {NATIVE, "c\x1b", "g", 2000, 8000, .address = 0x20, .is_unfinished = true,
         .holders = {{"a", "", 1000}}},
        {PARK, "b", "p/B.f", 2000, 8000, .java_id = 5, .lock = "p/Z", .is_unfinished = true,
         .holders = {{"c\x1b", "", 1000}}},
        {MONITOR, "b", "p/B.before", 0, 10, .java_id = 5, .lock = "p/X"},
        {0},
    };
    expect_part(WAITS, "-f text",
                "Deadlock:\n"
                "  [a tid=97] has waited 9 s in p/A.f for p/Y, held by [b tid=98]\n"
                "  [b tid=98] has waited 8 s in p/B.f for p/Z, held by [c\\x1b tid=99]\n"
                "  [c\\x1b tid=99] has waited 8 s in g for a lock 0x20, held by [a tid=97]\n"
                "\nWaits that never ended:\n"
                "  [z tid=122] has waited 3 s in p/Z.f for p/X, held by [a tid=97]\n");
    expect_part(WAITS, "-f json", "\"deadlocks\": [\n    [{\"thread\": \"[a tid=97]\"");
}

static void waits_that_end_or_that_never_meet_are_no_deadlock(void **state)
{
    (void)state;
    static const struct wait WAITS[] = {
        {MONITOR, "a", "f", 0, 1000, .is_unfinished = true, .holders = {{"b", "", 1000}}},
        {MONITOR, "b", "f", 0, 1000, .is_unfinished = true, .holders = {{"a", "", 1000}}},
        {MONITOR, "b", "f", 1000, 500, .holders = {{"a", "", 1000}}},
        {MONITOR, "c", "f", 0, 1000, .is_unfinished = true, .holders = {{"d", "", 1000}}},
        {MONITOR, "d", "f", 3000, 1000, .is_unfinished = true, .holders = {{"c", "", 1000}}},
        {0},
    };
    expect_part(WAITS, "-f json", "\"deadlocks\": []");
    expect_whether(false, WAITS, "-f text", "[b tid=98] has waited");
}

static void pauses_are_events_of_their_own(void **state)
{
    (void)state;
    static const struct wait WAITS[] = {
        {APPROACH, "VM Thread", "", 0, .length = 10},
        {OPERATION, "VM Thread", "", 10, 300, .lock = "Collect"},
        {GC, "VM Thread", "", 20, .length = 200},
        {OPERATION, "VM Thread", "", 500, 100, .lock = "Dump"},
        {OFFCPU, "a", "f", 0, .length = 1},
        {0},
    };
    expect(WAITS, "", "f 1000000\n");
    expect(WAITS, "--gc", "[GC pause] 200000000\n");
    expect(WAITS, "-e safepoint",
           "[reaching a safepoint] 10000000\n[safepoint];Collect 300000000\n[safepoint];Dump "
           "100000000\n");
    expect_part(WAITS, "-f text",
                "GC pauses: 1, taking 200 ms (2.0% of the time); the longest took 200 ms.\n"
                "Safepoints: 2, taking 400 ms (4.0% of the time); the longest took 300 ms.\n"
                "Waits to reach a safepoint: 1, taking 10 ms");
}

int main(void)
{
    scratch_enter();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(holders_share_the_same_waiting_time),
        cmocka_unit_test(threads_choose_the_waits_and_names_choose_the_holders),
        cmocka_unit_test(holders_change_a_conversion_but_never_a_recording),
        cmocka_unit_test(a_page_has_the_holders_beside_the_waits),
        cmocka_unit_test(the_summary_names_each_lock_and_its_main_holder),
        cmocka_unit_test(a_lock_that_moves_is_one_and_locks_of_one_class_are_two),
        cmocka_unit_test(the_main_holder_is_where_the_time_divides),
        cmocka_unit_test(a_span_shows_its_state_as_a_leaf),
        cmocka_unit_test(each_state_can_be_selected),
        cmocka_unit_test(threads_that_wait_for_locks_come_before_idle_ones),
        cmocka_unit_test(without_spans_a_thread_takes_the_next_best_account),
        cmocka_unit_test(a_wait_is_the_own_cost_of_the_code_that_asked_for_it),
        cmocka_unit_test(a_virtual_thread_is_not_its_carrier),
        cmocka_unit_test(a_window_takes_its_part_of_a_span),
        cmocka_unit_test(a_deadlock_is_shown_as_its_cycle),
        cmocka_unit_test(waits_that_end_or_that_never_meet_are_no_deadlock),
        cmocka_unit_test(pauses_are_events_of_their_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
