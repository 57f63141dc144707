/*
 * The memory that one process image shares with the collector: this header, then the lanes' rings.
 * A lane has one writer at a time, so a thread that is descheduled inside a record stalls nobody.
 */
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#include "sys/machine.h"
#include "wire/slowdown.h"
#include "wire/taps.h"
#include "wire/trace.h"

#define WIRE_LANE_COUNT 16
/* The watcher has this lane to itself, so its events stay in order. */
#define WIRE_WATCHER_LANE (WIRE_LANE_COUNT - 1)
#define WIRE_HEADER_SIZE 16384
#define WIRE_ALLOCATOR_TEXT_SIZE 64

enum wire_clock {
    WIRE_CLOCK_PERF,      /* a perf event for each thread, with kernel frames */
    WIRE_CLOCK_PERF_USER, /* the same without the kernel, whose time a timer finds */
    WIRE_CLOCK_THREAD_TIMER,
    WIRE_CLOCK_PROCESS_TIMER,
};

enum wire_native_stacks {
    WIRE_NATIVE_NONE,
    WIRE_NATIVE_BY_FRAME_POINTER,
    WIRE_NATIVE_BY_CFI,
    WIRE_NATIVE_BY_CFI_TO_ROOT, /* also the frames that called a thread's first Java method */
};

/* What is recorded, as bits. */
enum wire_subject {
    WIRE_CPU = 1 << 0,
    WIRE_WALL = 1 << 1,
    WIRE_OFFCPU = 1 << 2,
    WIRE_SCHED = 1 << 3,
    WIRE_LOCK = 1 << 4,
    WIRE_NATIVELOCK = 1 << 5,
    WIRE_ALLOC = 1 << 6,
    WIRE_LIVE = 1 << 7,
    WIRE_NATIVEMEM = 1 << 8,
    WIRE_TRACE = 1 << 9, /* of Java methods and Python functions */
    WIRE_PROBES = 1 << 10,
    WIRE_PERF_EVENTS = 1 << 11, /* any but the clocks */
    WIRE_NATIVE_TRACE = 1 << 19,
    WIRE_FLIGHT = 1 << 20, /* the JDK's own recorder */
    WIRE_PERF_MAP = 1 << 21,
};

#define WIRE_THREAD_STATES (WIRE_WALL | WIRE_OFFCPU | WIRE_SCHED)
#define WIRE_LOCKS (WIRE_LOCK | WIRE_NATIVELOCK)
#define WIRE_MEMORY (WIRE_ALLOC | WIRE_LIVE | WIRE_NATIVEMEM)
#define WIRE_WAITS (WIRE_THREAD_STATES | WIRE_LOCKS)

/* What is added to CPU samples, as bits. */
enum wire_feature {
    WIRE_FEATURE_RECEIVER = 1 << 0,
    WIRE_FEATURE_COMPILED_METHOD = 1 << 1,
    WIRE_FEATURE_ADDRESS = 1 << 2,
    WIRE_FEATURE_CPU = 1 << 3,
    WIRE_FEATURE_STATS = 1 << 4,
};

struct wire_settings {
    int64_t interval_ns;      /* of CPU time */
    int64_t wall_interval_ns; /* for all of WIRE_THREAD_STATES */
    int64_t lock_interval_ns; /* of waiting time; with 0 every wait is recorded */
    int64_t native_lock_interval_ns;
    int64_t kernel_tick_ns;
    int64_t alloc_interval_bytes; /* for WIRE_LIVE too; with 0 every allocation is recorded */
    int64_t nativemem_interval_bytes;
    uint32_t subjects;
    uint32_t clock;
    uint32_t native_stacks;
    uint32_t max_depth;
    uint32_t truncated_depth; /* frames kept of a stack that is deeper than max_depth */
    uint32_t ring_size;       /* a power of two */
    uint32_t user_time_only;
    uint32_t features;
    uint32_t only_cpu_plus_one;
    int32_t signal; /* 0 for SIGTRAP */
    int64_t neighbour_interval_ns;
    char flight_configuration[1024];
    int64_t flight_memory_seconds; /* how long the JDK keeps its events; 0 for ever */
    uint32_t uses_tlab_hooks;
    uint32_t leaves_frees_out;
    uint32_t probes; /* a bit for each wire_probe */
    /* How many seccomp filters the collector has, if they let a thread ask for short turns. */
    uint32_t harmless_filter_count;
    struct wire_trace_settings trace;
};

enum wire_state {
    WIRE_WAITING,
    WIRE_SAMPLING,
    WIRE_ENDED,
};

/* What the agent gave up. The collector tells the user. */
enum wire_note {
    WIRE_NOTE_UNKNOWN_JVM,
    WIRE_NOTE_THREAD_ON_TIMER,
    WIRE_NOTE_THREAD_UNSAMPLED,
    WIRE_NOTE_FAULT_HANDLER_LOST,
    WIRE_NOTE_SANDBOX,
    WIRE_NOTE_OLD_CODE,
    WIRE_NOTE_RECOMPILE_FAILED,
    WIRE_NOTE_NO_KERNEL_FRAMES,
    WIRE_NOTE_THREAD_BLOCKS_SIGNAL,
    WIRE_NOTE_LEFT_EARLY,
    WIRE_NOTE_NO_WATCHER,
    WIRE_NOTE_HIDDEN_SLEEPERS,
    WIRE_NOTE_TOO_MANY_WAITS,
    WIRE_NOTE_NO_GC_PAUSES,
    WIRE_NOTE_NO_SAFEPOINTS,
    WIRE_NOTE_JAVA_LOCKS_REFUSED,
    WIRE_NOTE_NO_PARKING,
    WIRE_NOTE_NO_VIRTUAL_WAITS,
    WIRE_NOTE_HAS_JAVA_LOCKS, /* the lack of this one is what is told */
    WIRE_NOTE_OTHER_SIGNAL,
    WIRE_NOTE_NO_FLIGHT,
    WIRE_NOTE_PERF_MAP_LACKS_CODE,
    WIRE_NOTE_OUTSIDER_UNSAMPLED,
    WIRE_NOTE_OUTSIDER_HAS_ONLY_CPU,
    WIRE_NOTE_UNKNOWN_PYTHON,
    WIRE_NOTE_PYTHON_TRACE_REFUSED,
    WIRE_NOTE_PYTHON_TRACE_LATE,
    WIRE_NOTE_PYTHON_TRACE_TOO_DEEP,
    WIRE_NOTE_NO_PYTHON_CALL_SITES,
    WIRE_NOTE_PYTHON_SUBSCRIPTS,
    WIRE_NOTE_REWRITING_REFUSED,
    WIRE_NOTE_TOO_MANY_TALLIES,
    WIRE_NOTE_NO_LATER_LIBRARIES,
    WIRE_NOTE_HAS_HEAP, /* for alloc and live; the lack of this one is what is told */
    WIRE_NOTE_ALLOC_REFUSED,
    WIRE_NOTE_NO_TLAB_HOOKS,
    WIRE_NOTE_ROUGH_ALLOC,
    WIRE_NOTE_HIDDEN_REFILLS,
    WIRE_NOTE_TOO_OLD_FOR_LIVE,
    WIRE_NOTE_NATIVEMEM_THINNED,
    WIRE_NOTE_HAS_PROBES, /* the lack of this one is what is told */
    WIRE_NOTE_PROBE_FAILED,
    WIRE_NOTE_TOO_MANY_LABELS,
    WIRE_NOTE_COUNT,
};

_Static_assert(WIRE_NOTE_COUNT <= 64, "a set of notes is one word");

static inline uint64_t wire_note_bit(enum wire_note note)
{
    return 1ULL << note;
}

/* Positions count bytes from the start of the stream, and never wrap. */
struct wire_lane {
    _Alignas(64) _Atomic uint64_t head; /* moved by the agent, after a whole record */
    _Atomic uint64_t published_samples;
    _Atomic uint64_t walks;
    _Atomic uint64_t handler_ns;
    _Alignas(64) _Atomic uint64_t tail; /* moved by the collector */
    _Atomic uint32_t resets_asked;      /* raised by the collector, to have the ids forgotten */
};

struct wire_header {
    struct wire_settings settings;
    int32_t collector_pid;      /* 0 if the target cannot see it */
    uint32_t waits_at_exit;     /* this process started the collector, which must not outlive it */
    _Atomic uint32_t state;     /* also a futex */
    _Atomic uint32_t heartbeat; /* raised at every drain */
    _Atomic uint32_t is_set_up; /* an attached agent has done the slow part of its start */
    _Atomic uint32_t has_left;  /* an attached agent has undone its work */
    _Atomic uint64_t notes;
    _Atomic uint64_t dropped_samples;
    _Atomic uint64_t dropped_frees;
    char unhooked_allocator[WIRE_ALLOCATOR_TEXT_SIZE]; /* "redis-server has jemalloc" */
    _Atomic int64_t sampling_since_ns;                 /* since the epoch; set before the state */
    _Atomic uint64_t watcher_ns;                       /* its CPU time */
    /* The CPU time that the thread had used at exec. The collector hands it to the next image. */
    int64_t exec_cpu_ns;
    struct wire_slowdown slowdown;
    struct wire_taps taps;
    struct wire_lane lanes[WIRE_LANE_COUNT];
};

_Static_assert(sizeof(struct wire_header) <= WIRE_HEADER_SIZE, "the rings follow the header");

static inline size_t wire_shared_size(uint32_t ring_size)
{
    /* Whole pages, since what follows is mapped apart. */
    size_t page = machine_page_size();
    return (WIRE_HEADER_SIZE + (size_t)WIRE_LANE_COUNT * ring_size + page - 1) & -page;
}

static inline uint8_t *wire_ring(struct wire_header *header, uint32_t ring_size, size_t lane)
{
    return (uint8_t *)header + WIRE_HEADER_SIZE + lane * ring_size;
}
