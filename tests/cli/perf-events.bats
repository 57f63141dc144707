# Perf events and native functions in -e.
# shellcheck disable=SC2154 # the helpers set it

load helpers
load recording
load targets
load perf-events

# with_tracefs COMMAND...: in a mount namespace of its own.
with_tracefs() {
    # shellcheck disable=SC2016 # for the inner shell
    unshare --mount sh -ec '[ -d /sys/kernel/tracing/events ] ||
        mount -t tracefs nodev /sys/kernel/tracing; exec "$@"' - "$@"
}

require_tracepoints() {
    with_tracefs test -d /sys/kernel/tracing/events/syscalls 2>/dev/null ||
        skip "tracefs cannot be mounted, or lacks the system calls"
}

# Both print the fields of an event that are not zero, a line each.
our_encoding() {
    prof-record -v -e "$1" -o /dev/null -- true 2>&1 | grep -m 1 ' type=' | tr ' ' '\n' |
        grep -E '^(type|config[12]?|bp_type|exclude_(user|kernel|hv|idle|host)|precise_ip|pinned)=' |
        grep -v '=0$' | sort
}

perfs_encoding() {
    perf stat -vv -e "$1" true 2>&1 | awk '/^perf_event_attr/ { seen++ } seen == 1' |
        sed -E 's/\{ bp_[a-z]+, (config[12]) \}/\1/' | awk '{ print $1 "=" $2 }' |
        grep -E '^(type|config[12]?|bp_type|exclude_(user|kernel|hv|idle|host)|precise_ip|pinned)=' |
        grep -v '=0$' | sort
}

@test "events are encoded as perf encodes them" {
    require_tool perf
    require_listed page-faults
    local events=(cycles:u instructions:k cache-misses:pp branches:Iu ref-cycles:D cpu-cycles:G
        L1-dcache-load-misses LLC-stores dTLB-prefetches iTLB-load-misses branch-load-misses
        node-store-misses:h r4d2 r1a8:uk faults cs migrations major-faults:u task-clock
        software/config=5/u mem:0x1000 mem:0x1000/8:w mem:4096:x mem:0x1002/2:rw:u)
    [[ ! -e /sys/bus/event_source/devices/msr/events/tsc ]] || events+=(msr/tsc/ msr/event=0x4/)
    local event expected
    for event in "${events[@]}"; do
        expected=$(perfs_encoding "$event")
        [[ -n $expected ]] || fail "perf gave no encoding for $event"
        assert_equal "$event $(our_encoding "$event" | xargs)" "$event $(xargs <<<"$expected")"
    done
}

@test "a processor's own event names come from libpfm" {
    require_listed page-faults
    ldconfig -p | grep -q 'libpfm\.so\.4' || skip "libpfm is not installed"
    # Intel's manual gives this event of Skylake the code 0xd2 and the mask 4.
    LIBPFM_FORCE_PMU=skl run our_encoding MEM_LOAD_L3_HIT_RETIRED.XSNP_HITM
    assert_line type=4
    assert_line --regexp '^config=0x(..0)?4d2$'
}

@test "an event that this machine lacks is refused with the reason and those it has" {
    require_listed page-faults
    local event
    for event in no-such-event no_such_pmu/event=1,umask=2/ no_such:tracepoint; do
        run -125 prof-record -e "$event" -o out.jfr -- touch ran
        assert_output --regexp "cannot record the event '$event': .*; the events are cpu, .*page-faults"
        assert_output --regexp "live, nativemem, and of perf's: "
    done
    if prof-attach list | grep -qE '^cycles +no +this machine'; then
        run -125 prof-record -e cycles -o out.jfr -- touch ran
        assert_output --partial 'no such counter'
    fi
    [[ ! -e ran && ! -e out.jfr ]]
}

@test "a badly spelled event or rate is refused" {
    require_listed mem:ADDRESS
    local arguments
    for arguments in faults:S faults:pppp '{faults,cs}' faults/period=0/ faults/period=x/ \
        faults/size=1/ software/config=2 software/bogus=1/ mem: mem:0x1001/8:w mem:0x1000/3 \
        trace:x uprobe: uprobe:/bin/true uretprobe:f+4 uprobe/config1=1/ 'faults -c 0' \
        'faults -F 0' 'task-clock -c 10' 'faults -c 5 -F 5' 'faults --signal PROF'; do
        # shellcheck disable=SC2086 # several words
        run -125 prof-record -e $arguments -o out.jfr -- touch ran
        assert_equal "${#lines[@]}" 1
    done
    [[ ! -e ran ]]
}

@test "every page fault is counted under its whole stack, beside cpu and other events" {
    require_listed page-faults
    prof-record -e cpu,page-faults,minor-faults/period=7/ -F 1000 -o out.jfr -- "$OCCURRENCES" faults 1000
    prof-report -e page-faults -f collapsed -o stacks.txt out.jfr
    assert_rounds 1000 touch_page
    prof-report -e minor-faults/period=7/ -f collapsed -o stacks.txt out.jfr
    assert_between "$(samples stacks.txt touch_page)" 3600 4400
    prof-report -e cpu -f collapsed -o stacks.txt out.jfr
    (($(samples stacks.txt touch_page) > 0))
}

@test "a sample weighs its period, however that is given" {
    require_listed page-faults
    local rate
    for rate in '-c 25' '--interval 25'; do
        # shellcheck disable=SC2086 # two words
        prof-record -e page-faults $rate -o out.jfr -- "$OCCURRENCES" faults 1000
        prof-report -f collapsed -o stacks.txt out.jfr
        prof-report --samples -f collapsed -o counts.txt out.jfr
        assert_equal "$(samples stacks.txt)" $((25 * $(samples counts.txt)))
        assert_between "$(samples stacks.txt touch_page)" 3600 4400
    done
    # The workload spins for 200 ms. The clock also counts what a hypervisor takes away.
    record -e task-clock -F 1000 -- "$OCCURRENCES" windows 20
    assert_between "$(samples stacks.txt)" 150e6 400e6
    assert_percent stacks.txt ';inside;' 35 65
}

@test "a context switch has its kernel frames, and cuts no sleep short" {
    require_listed context-switches
    require_kernel_frames
    record -e cs -- "$OCCURRENCES" naps 10
    assert_rounds 10 'nap;.*nanosleep;.*do_nanosleep_.k.'
}

@test "a tracepoint is found by name and by number" {
    require_tracepoints
    local id event
    id=$(with_tracefs cat /sys/kernel/tracing/events/syscalls/sys_enter_getppid/id)
    for event in syscalls:sys_enter_getppid "trace:$id"; do
        with_tracefs prof-record -e "$event" -o stacks.txt -f collapsed -- "$OCCURRENCES" system-calls 50
        assert_rounds 50 'ask_parent;getppid'
    done
}

@test "a kprobe counts a function of the kernel" {
    require_listed kprobe:FUNCTION
    record -e kprobe:__x64_sys_getppid -- "$OCCURRENCES" system-calls 50
    assert_rounds 50 'ask_parent;getppid'
}

@test "an event that every signal raises does not trap the program" {
    require_tracepoints
    run -0 with_tracefs timeout 60 prof-record -e raw_syscalls:sys_enter -o stacks.txt -f collapsed \
        -- "$OCCURRENCES" system-calls 20
    assert_output --partial 'raised by every signal'
    assert_rounds 20 'ask_parent;getppid'
}

@test "an event inside exec does not kill the new program" {
    require_tracepoints
    [[ -z ${TSAN_OPTIONS:-} ]] || skip "for ThreadSanitizer's thread, libc takes over an ignored signal"
    run -0 with_tracefs prof-record -e syscalls:sys_enter_execve -o stacks.txt -f collapsed -- \
        env PATH=/missing:"$PATH" env -u LD_PRELOAD grep SigIgn /proc/self/status
    assert_line "$(grep SigIgn /proc/self/status)"
    (($(samples stacks.txt 'execve') >= 3))
}

@test "a function's callers are exact in threads and children" {
    require_listed FUNCTION
    record -e counted -- "$OCCURRENCES" threads 250
    assert_rounds 1000 counted
    record -e uprobe:counted -- sh -c "$OCCURRENCES child 100; true"
    assert_rounds 200 counted
    record -e counted --no-inherit -- "$OCCURRENCES" child 100
    assert_rounds 100 counted
}

@test "a function is found in a later library, by its C++ name, or behind a resolver" {
    require_listed mem:ADDRESS
    record -e shapes::area -- "$OCCURRENCES" library 50
    assert_rounds 100 'call_shapes;shapes::area'
    record -e 'shapes::area(int, int)' -- "$OCCURRENCES" library 50
    assert_rounds 50 'call_shapes;shapes::area'
    record -e strcspn -- "$OCCURRENCES" indirect 50
    assert_rounds 50 'measure;[^;]*(strcspn|\+0x)'
}

@test "probes and breakpoints take perf's and async-profiler's spellings" {
    require_listed mem:ADDRESS
    local event offset
    offset=$(objdump -F --disassemble=counted "$OCCURRENCES" | sed -nE 's/.*<counted> \(File Offset: (0x.*)\):/\1/p')
    for event in mem:counted mem:counted:x uprobe:counted "uprobe:$OCCURRENCES:counted" \
        "uprobe:$OCCURRENCES+$offset" uretprobe:counted; do
        record -e "$event" -- "$OCCURRENCES" calls 10
        assert_rounds 10 counted
    done
    record -e mem:watched_variable/8:w -- "$OCCURRENCES" writes 10
    assert_rounds 10 write_variable
}

@test "functions beyond the processor's breakpoints get uprobes" {
    require_listed uprobes
    prof-record -e main,puts,often,seldom,counted -c 2 -o out.jfr -- "$OCCURRENCES" threads 10
    local pair
    for pair in often:40 seldom:40 counted:160; do
        prof-report -e "${pair%:*}" -f collapsed -o stacks.txt out.jfr
        # A breakpoint keeps its own remainder for each of four threads on each CPU.
        assert_between "$(samples stacks.txt ";run_rounds;.*${pair%:*} ")" \
            $((${pair#*:} - (${pair#*:} == 40 ? 10 : 0))) "${pair#*:}"
    done
}

@test "a name that matches nothing is reported with the nearest ones" {
    require_listed FUNCTION
    run -125 prof-record -e countd -o out.jfr -- "$OCCURRENCES" library 1
    assert_output --regexp "'countd', which is no function.*nearest names are counted"
    run -125 prof-record -e wal -o out.jfr -- touch ran
    assert_output --regexp 'nearest names are wall'
    [[ ! -e ran && ! -e out.jfr ]]

    run -125 prof-record -e counted_,uprobe:area -o out.jfr -- "$OCCURRENCES" library 1
    assert_output --regexp "'counted_' matched nothing.*nearest names are counted"
    assert_output --regexp "'uprobe:area' matched nothing.*shapes::area"
    [[ -s out.jfr ]]

    sleep 60 3>&- &
    started+=("$!")
    run -2 prof-attach -e wal -o out.jfr "$!"
}

@test "a static program is sampled from outside, from its first instruction" {
    require_listed mem:ADDRESS
    require_ptrace
    record -e counted -- "$OCCURRENCES-static" threads 5
    assert_rounds 20 counted
    record -e page-faults -- "$OCCURRENCES-static" child 5
    (($(samples stacks.txt ';main;run_with_child;') >= 2))
    run -1 grep warning messages.txt
}

@test "a JVM's events have Java frames, at launch and in the agent's string" {
    require_listed mem:ADDRESS
    record -e 'JVM_Sleep*' -- java -cp "$WORKLOADS" "${SLOW_TO_STOP[@]}" 5
    assert_equal "$(samples stacks.txt '^SlowToStop.main;java/lang/Thread.sleep.*;JVM_Sleep')" 5
    java -agentpath:"$BUILD/lib/libprofagent.so=start,event=JVM_DumpThreads/period=1,period=1/,collapsed,file=alone.txt" \
        -cp "$WORKLOADS" "${SLOW_TO_STOP[@]}" 5
    assert_equal "$(samples alone.txt '^SlowToStop.main;java/lang/Thread.getAllStackTraces;')" 5
}

@test "an attach counts in threads that start later, and leaves the program running" {
    require_listed mem:ADDRESS
    require_ptrace
    start_target "$OCCURRENCES" threads 100 go
    prof-attach start -e counted -o out.jfr "$target"
    touch go
    wait "$target"
    wait_until prof-report --strict -q -f collapsed -o stacks.txt out.jfr
    wait_until has_samples out.jfr 1600
    prof-report -f collapsed -o stacks.txt out.jfr
    assert_rounds 400 counted
}

@test "a thread that blocks every signal is sent none, and is counted all the same" {
    require_listed mem:ADDRESS
    require_ptrace
    start_target "$OCCURRENCES" blocking 10 go
    prof-attach start -e counted -o out.jfr "$target"
    touch go
    wait "$target"
    wait_until has_samples out.jfr 40
    prof-report -f collapsed -o stacks.txt out.jfr
    assert_rounds 10 counted
}

@test "nothing is missed once start has returned, however slow the collector is from there" {
    require_listed mem:ADDRESS
    require_ptrace
    # The collector lets go of its standard streams as it goes into the background.
    cc -shared -fPIC -o slow.so -x c - <<'SOURCE'
#define _GNU_SOURCE
#include <unistd.h>
int dup2(int from, int to) { usleep(100000); return from == to ? to : dup3(from, to, 0); }
SOURCE
    start_target "$OCCURRENCES" calls 10 go
    LD_PRELOAD=$PWD/slow.so prof-attach start -e counted -o out.jfr "$target"
    touch go
    wait "$target"
    wait_until has_samples out.jfr 40
    prof-report -f collapsed -o stacks.txt out.jfr
    assert_rounds 10 counted
}

@test "stacks are whole in another PID namespace" {
    require_listed mem:ADDRESS
    require_namespaces
    start_target unshare --pid --fork --kill-child "$OCCURRENCES" calls 100 go
    prof-attach start -e counted -o out.jfr "$(pgrep -P "$target")"
    touch go
    wait "$target"
    wait_until has_samples out.jfr 400
    prof-report -f collapsed -o stacks.txt out.jfr
    assert_rounds 100 counted
}

@test "a program outlives its collector, killed or stopped, and can still exec" {
    require_listed mem:ADDRESS
    local signal
    for signal in KILL STOP; do
        rm -f go
        start_target prof-record -e page-faults,uprobe:counted -o out.jfr -- bash -c \
            "$OCCURRENCES faults 100 go && exec env -u LD_PRELOAD echo survived"
        kill -"$signal" "$target"
        [[ $signal == STOP ]] || wait "$target" || true
        touch go
        wait_until has_said survived
    done
}

@test "a user without privileges has functions and faults, and is told what needs more" {
    require_root
    require_listed mem:ADDRESS
    (($(cat /proc/sys/kernel/perf_event_paranoid) == 2)) || skip "perf_event_paranoid is not 2"
    as_stranger prof-record -e counted -f collapsed -- ./occurrences threads 100 >stacks.txt
    assert_rounds 400 counted
    as_stranger prof-record -e page-faults -f collapsed -- ./occurrences faults 100 >stacks.txt
    assert_rounds 100 touch_page
    run -125 as_stranger prof-record -e cs -o out.jfr -- true
    assert_output --partial 'need root, CAP_PERFMON'
    run -125 as_stranger prof-record --trace counted -o out.jfr -- true
    assert_output --partial 'uprobes need root'
}
