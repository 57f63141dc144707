/* What the JFR writer is given comes back from the reader, however the writing ends. */

#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cmocka.h>

#include "base/memory.h"
#include "collected.h"
#include "formats/jfr/format.h"
#include "formats/jfr/reader.h"
#include "formats/jfr/writer.h"
#include "scratch.h"

#define START_NS 1700000000123456789
#define INTERVAL_NS 10000000
#define PAGE 4096

struct recording {
    struct profile *profile;
    struct output *output;
    struct jfr_writer *writer;
    struct buffer expected;
    event_type_id cpu;
    thread_id thread;
};

static string_id name(struct recording *recording, const char *string)
{
    return profile_intern_string(recording->profile, string);
}

static event_type_id type_of(struct recording *recording, const char *type_name,
                             enum event_family family, enum unit unit, uint32_t flags)
{
    struct event_type type = {name(recording, type_name), family, unit, flags};
    return profile_intern_event_type(recording->profile, &type);
}

static void begin(struct recording *recording, const char *path)
{
    *recording = (struct recording){.profile = profile_create()};
    assert_null(output_open(path, &recording->output));
    recording->writer = jfr_writer_create(recording->profile, recording->output);
    recording->profile->facts = (struct profile_facts){
        .start_ns = START_NS,
        .end_ns = START_NS + INTERVAL_NS,
        .times_are_epoch = true,
        .interval_ns = INTERVAL_NS,
    };
    recording->cpu = type_of(recording, "jdk.ExecutionSample", FAMILY_CPU, UNIT_NANOSECONDS,
                             EVENT_TYPE_COUNTS_SAMPLES);
    struct thread thread = {name(recording, "worker"), name(recording, "java"), 40, 41, 7};
    recording->thread = profile_intern_thread(recording->profile, &thread);
}

static void add(struct recording *recording, struct event event)
{
    struct event_sink *sink = jfr_writer_sink(recording->writer);
    assert_null(sink->accept(sink, &event));
    spell_event(&recording->expected, recording->profile, &event);
}

static struct event sample_of(const struct recording *recording, stack_id stack)
{
    return (struct event){
        .type = recording->cpu,
        .thread = recording->thread,
        .stack = stack,
        .state = STATE_RUNNING,
        .time_ns = START_NS + 5,
        .samples = 1,
        .weight = INTERVAL_NS,
    };
}

static stack_id push(struct recording *recording, stack_id caller, enum frame_type type,
                     struct function function)
{
    struct frame frame = {profile_intern_function(recording->profile, &function), type, 70000, 9};
    return profile_push(recording->profile, caller,
                        profile_intern_frame(recording->profile, &frame));
}

static void add_numbered_samples(struct recording *recording, int first, int count)
{
    for (int i = first; i < first + count; i++) {
        AUTO_FREE char *method = memory_format("method%d", i);
        struct function function = {name(recording, method), name(recording, "a/B"),
                                    name(recording, "()V"), .language = LANGUAGE_JAVA};
        add(recording, sample_of(recording, push(recording, STACK_NONE, FRAME_C1, function)));
    }
}

static void flush(struct recording *recording)
{
    assert_null(jfr_writer_flush(recording->writer));
    assert_null(output_publish(recording->output));
}

static void finish(struct recording *recording)
{
    assert_null(jfr_writer_finish(recording->writer));
    assert_null(output_publish(recording->output));
}

static void release(struct recording *recording)
{
    jfr_writer_destroy(recording->writer);
    output_discard(recording->output);
    profile_destroy(recording->profile);
    buffer_release(&recording->expected);
}

static void assert_reads_back(struct recording *recording, const char *path)
{
    AUTO_COLLECTED read = collect_file(path);
    assert_string_equal(read.messages, "");
    assert_string_equal(read.events, buffer_text(&recording->expected).data);
}

static void every_kind_of_frame_survives(void **state)
{
    (void)state;
    struct recording recording;
    begin(&recording, "frames.jfr");
    struct module libc = {name(&recording, "/lib/libc.so.6"), name(&recording, "0123abcd")};
    struct function function = {
        .name = name(&recording, "f\xc3\xbc\xff;\n"),
        .class_name = name(&recording, "a/b/C$D"),
        .signature = name(&recording, "(Long&) const"),
        .source_file = name(&recording, "/src/c.cpp"),
        .module = profile_intern_module(recording.profile, &libc),
        .unnamed_address = 0xffffffff81001234,
    };
    static const char *const ROOTS[] = {MARKER_TRUNCATED, MARKER_INCOMPLETE};
    for (size_t i = 0; i < ARRAY_LENGTH(ROOTS); i++) {
        stack_id stack = profile_push(recording.profile, STACK_NONE,
                                      profile_marker(recording.profile, ROOTS[i]));
        for (function.language = 0; function.language <= LANGUAGE_MARKER; function.language++)
            for (enum frame_type type = 0; type <= FRAME_KERNEL; type++)
                stack = push(&recording, stack, type, function);
        add(&recording, sample_of(&recording, stack));
    }
    add(&recording, sample_of(&recording, STACK_NONE));
    finish(&recording);
    assert_reads_back(&recording, "frames.jfr");
    release(&recording);
}

static void threads_that_share_an_id_stay_apart(void **state)
{
    (void)state;
    struct recording recording;
    begin(&recording, "threads.jfr");
    const struct thread threads[] = {
        {name(&recording, "sh"), name(&recording, "sh"), 5, 5, 0},
        {name(&recording, "main"), name(&recording, "java"), 5, 5, 1},
        {name(&recording, "virtual"), 0, 0, 0, 1ULL << 40},
        {0},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(threads); i++) {
        recording.thread = profile_intern_thread(recording.profile, &threads[i]);
        add_numbered_samples(&recording, 0, 1);
    }
    finish(&recording);
    assert_reads_back(&recording, "threads.jfr");
    release(&recording);
}

static void events_of_any_type_survive(void **state)
{
    (void)state;
    struct recording recording;
    begin(&recording, "types.jfr");
    static const char *const NAMES[] = {
        "jdk.ThreadPark", "jdk.ObjectAllocationInNewTLAB", "jdk.CPUTimeSample", "profiler.Malloc",
        "jdk.FileRead",   "profiler.WallClockSample",      "cycles:u",          "jdk.GCPhasePause",
    };
    for (size_t i = 0; i < ARRAY_LENGTH(NAMES) * (FAMILY_GC_PAUSE + 1); i++) {
        struct event event = sample_of(&recording, STACK_NONE);
        event.type = type_of(&recording, NAMES[i % ARRAY_LENGTH(NAMES)], i / ARRAY_LENGTH(NAMES),
                             i % 3, i % 2 ? EVENT_TYPE_PREFERRED : 0);
        event.state = STATE_PARKED;
        event.duration_ns = INTERVAL_NS;
        add(&recording, event);
        event.class_name = name(&recording, i % 2 ? "byte[][]" : "java/lang/String[]");
        event.address = 0x7f0000001000;
        add(&recording, event);
        event.samples = 2.5;
        event.weight = 999;
        event.time_ns = TIME_UNKNOWN;
        add(&recording, event);
        if (i % 7 == 0)
            flush(&recording);
    }
    finish(&recording);
    assert_reads_back(&recording, "types.jfr");
    release(&recording);
}

static holding_id hold(struct recording *recording, const char *thread_name, struct holding holding)
{
    struct thread thread = {name(recording, thread_name), .pid = 40, .tid = 50 + thread_name[0]};
    holding.thread = profile_intern_thread(recording->profile, &thread);
    return profile_intern_holding(recording->profile, &holding);
}

static void add_lock_waits(struct recording *recording, const char *type_name,
                           enum event_family family, enum thread_state state)
{
    struct function function = {name(recording, "hold"), .language = LANGUAGE_NATIVE};
    stack_id stack = push(recording, STACK_NONE, FRAME_NATIVE, function);
    struct event event = sample_of(recording, stack);
    event.type = type_of(recording, type_name, family, UNIT_NANOSECONDS, 0);
    event.state = state;
    event.class_name = name(recording, "a/Lock");
    event.duration_ns = INTERVAL_NS;
    add(recording, event);
    event.holders = hold(recording, "a", (struct holding){.share = HOLDING_WHOLE});
    add(recording, event);
    event.is_unfinished = true;
    add(recording, event);
    holding_id earlier = hold(recording, "b", (struct holding){.share = 300});
    event.holders = hold(recording, "c", (struct holding){earlier, .stack = stack, .share = 700});
    event.is_unfinished = false;
    event.duration_ns = 17;
    add(recording, event);
}

static void add_states(struct recording *recording, const char *type_name, enum event_family family,
                       uint32_t flags)
{
    struct event event = sample_of(recording, STACK_NONE);
    event.type = type_of(recording, type_name, family, UNIT_NANOSECONDS, flags);
    for (event.state = STATE_RUNNING; event.state < STATE_COUNT; event.state++) {
        event.samples = STATE_COUNT - 1 - event.state;
        event.weight = 5000 * event.samples;
        event.duration_ns = 90000;
        add(recording, event);
    }
}

static void add_pause(struct recording *recording, const char *type_name, enum event_family family,
                      const char *pause_name)
{
    add(recording, (struct event){
                       .type = type_of(recording, type_name, family, UNIT_NANOSECONDS, 0),
                       .class_name = name(recording, pause_name),
                       .time_ns = START_NS,
                       .duration_ns = 700,
                       .samples = 1,
                       .weight = 700,
                   });
}

/* The command tests show the file in WAITS to other tools. */
static void waits_and_their_holders_survive(void **state)
{
    (void)state;
    const char *path = getenv("WAITS") ? getenv("WAITS") : "waits.jfr";
    struct recording recording;
    begin(&recording, path);
    flush(&recording);
    add_lock_waits(&recording, "jdk.JavaMonitorEnter", FAMILY_LOCK, STATE_BLOCKED);
    add_lock_waits(&recording, "jdk.ThreadPark", FAMILY_LOCK, STATE_PARKED);
    add_lock_waits(&recording, "profiler.NativeLock", FAMILY_NATIVELOCK, STATE_BLOCKED);
    add_states(&recording, "profiler.WallClockSample", FAMILY_WALL, EVENT_TYPE_COUNTS_SAMPLES);
    add_states(&recording, "profiler.OffCpu", FAMILY_OFFCPU, 0);
    add_states(&recording, "profiler.ThreadState", FAMILY_SCHED, 0);
    add_pause(&recording, "jdk.GCPhasePause", FAMILY_GC_PAUSE, "GC Pause");
    add_pause(&recording, "jdk.ExecuteVMOperation", FAMILY_SAFEPOINT, "ThreadDump");
    add_pause(&recording, "jdk.SafepointBegin", FAMILY_SAFEPOINT, "");
    add_pause(&recording, "jdk.SafepointBegin", FAMILY_SAFEPOINT, "ThreadDump");
    finish(&recording);
    assert_reads_back(&recording, path);
    release(&recording);
}

static void a_stack_of_20000_frames_survives(void **state)
{
    (void)state;
    struct recording recording;
    begin(&recording, "deep.jfr");
    stack_id stack = STACK_NONE;
    for (int i = 0; i < 20000; i++)
        stack = push(&recording, stack, FRAME_NATIVE,
                     (struct function){.name = name(&recording, i % 3 ? "f" : "g")});
    add(&recording, sample_of(&recording, stack));
    add(&recording, sample_of(&recording, profile_stack(recording.profile, stack)->caller));
    finish(&recording);
    assert_reads_back(&recording, "deep.jfr");
    release(&recording);
}

static void joined_recordings_add_up_their_last_facts(void **state)
{
    (void)state;
    struct recording recording;
    begin(&recording, "facts.jfr");
    struct profile_facts *facts = &recording.profile->facts;
    for (int i = 1; i <= 3; i++) {
        facts->end_ns = START_NS + i * 1000;
        facts->cpu_time_ns += 1000;
        facts->recorded_samples += 100;
        facts->dropped_samples += 10;
        facts->incomplete_samples += 2;
        facts->truncated_samples += 1;
        flush(&recording);
    }
    release(&recording);

    AUTO_BUFFER once = {0};
    AUTO_BUFFER twice = {0};
    load_file(&once, "facts.jfr");
    buffer_append_text(&twice, buffer_text(&once));
    buffer_append_text(&twice, buffer_text(&once));
    AUTO_COLLECTED read = collect_bytes(buffer_text(&twice));
    assert_int_equal(read.facts.start_ns, START_NS);
    assert_int_equal(read.facts.end_ns, START_NS + 3000);
    assert_true(read.facts.times_are_epoch);
    assert_int_equal(read.facts.interval_ns, INTERVAL_NS);
    assert_int_equal(read.facts.cpu_time_ns, 6000);
    assert_int_equal(read.facts.recorded_samples, 600);
    assert_int_equal(read.facts.dropped_samples, 60);
    assert_int_equal(read.facts.incomplete_samples, 12);
    assert_int_equal(read.facts.truncated_samples, 6);
}

/* Mission Control would drop the later of two such chunks. */
static void no_two_chunks_start_at_the_same_time(void **state)
{
    (void)state;
    scratch_write("stream", text_of(""));
    int descriptor = open("stream", O_WRONLY);
    AUTO_FREE char *path = memory_format("/dev/fd/%d", descriptor);
    struct recording recording;
    begin(&recording, path);
    for (int i = 0; i < 3; i++)
        flush(&recording);
    release(&recording);
    close(descriptor);

    AUTO_BUFFER file = {0};
    load_file(&file, "stream");
    size_t count = 0;
    int64_t previous_ns = 0;
    struct jfr_header header;
    for (struct text rest = buffer_text(&file); jfr_header_decode(rest, &header); count++) {
        assert_true(header.start_ns > previous_ns);
        previous_ns = header.start_ns;
        rest = text_after(rest, header.size);
    }
    assert_int_equal(count, 4);
}

static void a_file_cut_at_any_byte_gives_whole_events_and_a_warning(void **state)
{
    (void)state;
    struct recording recording;
    begin(&recording, "whole.jfr");
    for (int i = 0; i < 3; i++) {
        add_numbered_samples(&recording, 10 * i, 10);
        flush(&recording);
    }
    AUTO_BUFFER file = {0};
    load_file(&file, "whole.jfr");

    size_t most = 0;
    size_t silent_cuts = 0;
    for (size_t length = 1; length < file.length; length++) {
        AUTO_COLLECTED read = collect_bytes((struct text){file.data, length});
        assert_false(read.failed);
        assert_true(text_starts_with(buffer_text(&recording.expected), read.events));
        assert_true(read.count >= most);
        most = read.count;
        silent_cuts += !strstr(read.messages, "offset");
    }
    assert_int_equal(most, 30);
    assert_int_equal(silent_cuts, 1); /* after the opening chunk */
    release(&recording);
}

/*
 * While `watched` is set, stand-ins for write() and pwrite() copy the file as a kill would leave it
 * after each page. The copies go to the folder MOMENTS, for the command tests to show to the JDK.
 */
static const char *watched;
static int moment_count;

static void keep_moment(void)
{
    const char *path = watched;
    watched = NULL;
    AUTO_BUFFER file = {0};
    load_file(&file, path);
    const char *folder = getenv("MOMENTS");
    AUTO_FREE char *copy =
        memory_format("%s/moment-%03d.jfr", folder ? folder : ".", moment_count++);
    scratch_write(copy, buffer_text(&file));
    watched = path;
}

static size_t rest_of_page(off_t offset, size_t size)
{
    size_t room = PAGE - (size_t)offset % PAGE;
    return watched && room < size ? room : size;
}

ssize_t watched_write(int descriptor, const void *bytes, size_t size) __asm__("write");
ssize_t watched_pwrite(int descriptor, const void *bytes, size_t size,
                       off_t offset) __asm__("pwrite");

ssize_t watched_write(int descriptor, const void *bytes, size_t size)
{
    size = rest_of_page(lseek(descriptor, 0, SEEK_CUR), size);
    ssize_t written = syscall(SYS_write, descriptor, bytes, size);
    if (watched)
        keep_moment();
    return written;
}

ssize_t watched_pwrite(int descriptor, const void *bytes, size_t size, off_t offset)
{
    for (size_t done = 0, piece; done < size; done += piece) {
        piece = rest_of_page(offset + (off_t)done, size - done);
        if (syscall(SYS_pwrite64, descriptor, (const char *)bytes + done, piece, offset + done) < 0)
            return -1;
        if (watched)
            keep_moment();
    }
    return (ssize_t)size;
}

static void a_kill_at_any_moment_leaves_a_valid_file(void **state)
{
    (void)state;
    struct recording recording;
    begin(&recording, "killed.jfr");
    add_numbered_samples(&recording, 0, 10);
    flush(&recording);
    watched = "killed.jfr";
    add_numbered_samples(&recording, 10, 200);
    flush(&recording);
    flush(&recording);
    add_numbered_samples(&recording, 210, 5);
    finish(&recording);
    watched = NULL;

    assert_true(moment_count > 20);
    size_t most = 10;
    for (int i = 0; i < moment_count; i++) {
        const char *folder = getenv("MOMENTS");
        AUTO_FREE char *path = memory_format("%s/moment-%03d.jfr", folder ? folder : ".", i);
        AUTO_COLLECTED read = collect_file(path);
        assert_string_equal(read.messages, "");
        assert_true(text_starts_with(buffer_text(&recording.expected), read.events));
        assert_true(read.count >= most);
        most = read.count;
    }
    assert_int_equal(most, 215);
    release(&recording);
}

static void a_full_disk_leaves_what_was_flushed(void **state)
{
    (void)state;
    struct recording recording;
    begin(&recording, "full.jfr");
    add_numbered_samples(&recording, 0, 10);
    flush(&recording);
    size_t flushed_length = recording.expected.length;
    add_numbered_samples(&recording, 10, 200);

    struct rlimit unlimited;
    getrlimit(RLIMIT_FSIZE, &unlimited);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE,
              &(struct rlimit){output_offset(recording.output) + 5000, unlimited.rlim_max});
    struct error *error = jfr_writer_flush(recording.writer);
    struct error *later_error = jfr_writer_finish(recording.writer);
    setrlimit(RLIMIT_FSIZE, &unlimited);

    assert_non_null(error);
    assert_non_null(later_error);
    error_destroy(error_first(error, later_error));
    recording.expected.length = flushed_length;
    assert_reads_back(&recording, "full.jfr");
    release(&recording);
}

static struct error *empty_the_file(struct event_sink *sink, const struct event *event)
{
    (void)sink;
    (void)event;
    assert_int_equal(truncate("emptied.jfr", 0), 0);
    return NULL;
}

static void a_file_that_is_emptied_while_it_is_read_is_an_error(void **state)
{
    (void)state;
    struct recording recording;
    begin(&recording, "emptied.jfr");
    struct event large_enough_to_be_mapped = sample_of(&recording, STACK_NONE);
    large_enough_to_be_mapped.samples *= 500000;
    large_enough_to_be_mapped.weight *= 500000;
    add(&recording, large_enough_to_be_mapped);
    finish(&recording);

    struct read_request request = {.profile = recording.profile,
                                   .sink = &(struct event_sink){empty_the_file}};
    assert_null(input_open("emptied.jfr", &request.input));
    struct error *error = JFR_READER.read(&request);
    assert_non_null(error);
    assert_non_null(strstr(error_message(error), "emptied while"));
    error_destroy(error);
    input_close(request.input);
    release(&recording);
}

int main(int argument_count, char **arguments)
{
    if (argument_count > 1)
        cmocka_set_test_filter(arguments[1]);
    scratch_enter();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_frame_survives),
        cmocka_unit_test(threads_that_share_an_id_stay_apart),
        cmocka_unit_test(events_of_any_type_survive),
        cmocka_unit_test(waits_and_their_holders_survive),
        cmocka_unit_test(a_stack_of_20000_frames_survives),
        cmocka_unit_test(joined_recordings_add_up_their_last_facts),
        cmocka_unit_test(no_two_chunks_start_at_the_same_time),
        cmocka_unit_test(a_file_cut_at_any_byte_gives_whole_events_and_a_warning),
        cmocka_unit_test(a_kill_at_any_moment_leaves_a_valid_file),
        cmocka_unit_test(a_full_disk_leaves_what_was_flushed),
        cmocka_unit_test(a_file_that_is_emptied_while_it_is_read_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
