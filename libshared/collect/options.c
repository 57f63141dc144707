#include "collect/options.h"

#include <time.h>

#include "base/memory.h"
#include "base/units.h"
#include "collect/subjects.h"
#include "collect/suggest.h"
#include "wire/records.h"

#define DEFAULT_MAX_DEPTH 2048
#define SMALLEST_RING_SIZE (512 << 10)
#define STACKS_PER_RING 4

#define FIELD(name) offsetof(struct record_options, name)

const struct option_spec RECORD_SAMPLING_OPTIONS[] = {
    {.name = "event",
     .letter = 'e',
     .kind = OPTION_LIST,
     .offset = FIELD(events),
     .argument = "EVENT",
     .suggest = suggest_recordable_events,
     .is_common = true,
     .summary = "cpu (default), wall, offcpu, sched, lock, nativelock...",
     .details = "Several may be given, with commas. wall samples every thread, running or not. "
                "offcpu is the time that threads are blocked, and sched their states over time. "
                "lock and nativelock are the waits for Java and pthread locks. "
                "Any other name is a perf event, such as page-faults, cycles:u, sched:sched_switch "
                "or mem:0x1000:w, or else a native function, whose callers are recorded. "
                "cpu uses perf events, and shows kernel frames where that is allowed. Where perf "
                "events are forbidden it falls back to ctimer. ctimer is a timer on each thread's "
                "CPU time, and itimer is one on the whole process's. After an attach, or beside "
                "waits, tracing or probes, itimer works as ctimer does."},
    {.name = "all",
     .kind = OPTION_FLAG,
     .offset = FIELD(all),
     .summary = "record cpu, wall, alloc, live, lock, nativemem and nativelock",
     .details = "What does not apply to the program is left out. Each event's own option sets its "
                "interval, and -e adds events or names another clock for cpu."},
    {.name = "freq",
     .letter = 'F',
     .kind = OPTION_COUNT,
     .offset = FIELD(frequency),
     .argument = "HZ",
     .is_common = true,
     .summary = "samples for each second of CPU time (default 100)",
     .details = "At most 20000. Every interval is jittered."},
    {.name = "interval",
     .kind = OPTION_TIME,
     .offset = FIELD(interval_ns),
     .argument = "TIME",
     .bare_unit_ns = 1,
     .summary = "CPU time between samples, such as 1ms",
     .details = "A number without a unit is nanoseconds. Without a CPU event, this, -F and -c set "
                "the interval of wall, or else of the locks."},
    {.name = "count",
     .letter = 'c',
     .kind = OPTION_COUNT,
     .offset = FIELD(period_ns),
     .argument = "N",
     .summary = "perf events, or else nanoseconds of CPU time, between samples"},
    {.name = "wall",
     .kind = OPTION_TIME,
     .offset = FIELD(wall_ns),
     .argument = "TIME",
     .bare_unit_ns = 1,
     .summary = "record wall, at this interval (default 50ms)",
     .details = "offcpu and sched look at the threads as often, or every 10ms without wall."},
    {.name = "lock",
     .kind = OPTION_TIME,
     .offset = FIELD(lock_ns),
     .argument = "TIME",
     .bare_unit_ns = 1,
     .summary = "record lock, once for this much waiting (default 10us)",
     .details = "A longer wait is always recorded, and a shorter one by chance. 0 records all."},
    {.name = "nativelock",
     .kind = OPTION_TIME,
     .offset = FIELD(native_lock_ns),
     .argument = "TIME",
     .bare_unit_ns = 1,
     .summary = "the same for nativelock"},
    {.name = "alloc",
     .kind = OPTION_BYTES,
     .offset = FIELD(alloc_bytes),
     .argument = "BYTES",
     .summary = "record alloc, once in this many bytes (default 512k)",
     .details = "That is allocation in the Java heap, with the class as the leaf, or of Python's "
                "objects. It is live's "
                "interval too. 0 records all, and the most is 1g."},
    {.name = "live",
     .kind = OPTION_FLAG,
     .offset = FIELD(live),
     .summary = "record live: the sampled objects that are still reachable",
     .details = "Those that died are recorded too, with their lifetimes. It needs JDK 11 or later, "
                "and causes no collection."},
    {.name = "tlab",
     .kind = OPTION_FLAG,
     .offset = FIELD(uses_tlab),
     .summary = "sample alloc when a thread's allocation buffer is full, as on JDK 8",
     .details = "It is coarser, and works while another agent has the JVM's heap sampler."},
    {.name = "nativemem",
     .kind = OPTION_BYTES,
     .offset = FIELD(nativemem_bytes),
     .argument = "BYTES",
     .summary = "record nativemem, once in this many bytes (default 512k)",
     .details =
         "That is malloc and its kin, new, and anonymous mmap, with the frees of the sampled "
         "blocks. 0 records all, and the most is 1g."},
    {.name = "nofree",
     .kind = OPTION_FLAG,
     .offset = FIELD(no_free),
     .summary = "leave out nativemem's frees, which only --leak needs"},
    {.name = "all-user",
     .kind = OPTION_FLAG,
     .offset = FIELD(all_user),
     .summary = "leave out time spent in the kernel"},
    {.name = "stats",
     .kind = OPTION_FLAG,
     .offset = FIELD(stats),
     .summary = "report the profiler's own cost"},
    {0},
};

const struct option_spec RECORD_SCOPE_OPTIONS[] = {
    {.name = "duration",
     .letter = 'd',
     .kind = OPTION_TIME,
     .offset = FIELD(duration_ns),
     .argument = "TIME",
     .bare_unit_ns = NS_PER_SECOND,
     .is_common = true,
     .summary = "finish the profile after this long",
     .details = "The program runs on. A number without a unit is seconds."},
    {.name = "delay",
     .letter = 'D',
     .kind = OPTION_TIME,
     .offset = FIELD(delay_ns),
     .argument = "MS",
     .bare_unit_ns = NS_PER_MILLISECOND,
     .summary = "start sampling after this long",
     .details = "A number without a unit is milliseconds."},
    {.name = "thread",
     .kind = OPTION_LIST,
     .offset = FIELD(threads),
     .argument = "GLOB",
     .summary = "keep only the threads with this name or id"},
    {.name = "no-inherit",
     .kind = OPTION_FLAG,
     .offset = FIELD(no_inherit),
     .summary = "leave out child processes"},
    {0},
};

const struct option_spec RECORD_STACK_OPTIONS[] = {
    {.name = "cstack",
     .kind = OPTION_TEXT,
     .offset = FIELD(native_stacks),
     .argument = "MODE",
     .choices = "vm vmx dwarf fp no",
     .summary = "native frames: vm (default), vmx, dwarf, fp or no",
     .details = "vm and dwarf unwind by call frame information, and begin a Java thread's stack at "
                "its first Java method. vmx adds the native frames that called that method. fp "
                "prefers frame pointers, and so skips a function that has none. no leaves native "
                "and kernel frames out."},
    {.name = "call-graph",
     .kind = OPTION_TEXT,
     .offset = FIELD(call_graph),
     .argument = "MODE",
     .choices = "dwarf fp",
     .summary = "perf's name for --cstack dwarf or fp"},
    {.name = "recompile",
     .kind = OPTION_FLAG,
     .offset = FIELD(recompile),
     .summary = "make a running JVM compile its code again, to show all inlining",
     .details =
         "Code that was compiled before the first attach can credit an inlined method's time to "
         "its caller. This pauses the JVM once, and it runs slower until it has warmed up again."},
    {.name = "stacks",
     .letter = 'g',
     .kind = OPTION_FLAG,
     .offset = FIELD(wants_stacks),
     .summary = "record stacks, as is always done"},
    {.name = "max-stack",
     .kind = OPTION_TEXT,
     .offset = FIELD(max_stack),
     .argument = "N[/M]",
     .summary = "keep stacks up to N frames deep (default 2048)",
     .details = "A deeper stack keeps its innermost N frames, or M if that is given, under the "
                "root [truncated]. At most 100000."},
    {0},
};

static const struct {
    const char *name;
    enum wire_native_stacks value;
} NATIVE_STACKS[] = {
    {"vm", WIRE_NATIVE_BY_CFI},
    {"dwarf", WIRE_NATIVE_BY_CFI},
    {"vmx", WIRE_NATIVE_BY_CFI_TO_ROOT},
    {"fp", WIRE_NATIVE_BY_FRAME_POINTER},
    {"no", WIRE_NATIVE_NONE},
};

static struct error *resolve_depth(const char *option, struct wire_settings *settings)
{
    int64_t depth = DEFAULT_MAX_DEPTH, kept = DEFAULT_MAX_DEPTH;
    if (option) {
        const char *slash = strchrnul(option, '/');
        AUTO_FREE char *first = memory_format("%.*s", (int)(slash - option), option);
        struct error *error = units_parse_count(first, &depth);
        kept = depth;
        if (!error && *slash)
            error = units_parse_count(slash + 1, &kept);
        if (error)
            return error_wrap(error, "--max-stack");
    }
    if (kept < 1 || kept > depth || depth > WIRE_MAX_DEPTH)
        return error_create(
            "--max-stack takes N or N/M, where M is from 1 to N, and N is at most %d",
            WIRE_MAX_DEPTH);

    settings->max_depth = depth;
    settings->truncated_depth = kept;
    settings->ring_size = SMALLEST_RING_SIZE;
    while (settings->ring_size < STACKS_PER_RING * sizeof(uint64_t) * depth)
        settings->ring_size *= 2;
    return NULL;
}

static struct error *resolve_native_stacks(const struct record_options *options,
                                           struct wire_settings *settings)
{
    if (options->native_stacks && options->call_graph &&
        strcmp(options->native_stacks, options->call_graph) != 0)
        return error_create("--cstack and --call-graph disagree; give only one");
    const char *name = options->native_stacks ? options->native_stacks : options->call_graph;
    for (size_t i = 0; name && i < ARRAY_LENGTH(NATIVE_STACKS); i++) {
        if (strcmp(name, NATIVE_STACKS[i].name) == 0)
            settings->native_stacks = NATIVE_STACKS[i].value;
    }
    return NULL;
}

struct error *record_options_resolve(const struct record_options *options,
                                     struct wire_settings *settings)
{
    /* The coarse clock moves once a tick, as CPU timers do. */
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    *settings = (struct wire_settings){
        .clock = WIRE_CLOCK_PERF,
        .native_stacks = WIRE_NATIVE_BY_CFI,
        .kernel_tick_ns = tick.tv_nsec,
        .user_time_only = options->all_user,
    };
    if (options->duration_ns == 0)
        return error_create(
            "-d must be longer than 0; leave it out to record until the command ends");

    struct error *error = subjects_resolve(options, settings);
    error = error_first(error, resolve_depth(options->max_stack, settings));
    error = error_first(error, resolve_native_stacks(options, settings));
    return error_first(error, advanced_options_resolve(&options->advanced, settings));
}
