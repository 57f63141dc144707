#!/usr/bin/env bats
# Wall samples and off-CPU time.
# shellcheck disable=SC2154 # targets.bash sets `target`

load helpers
load recording
load targets

# assert_state RECORDING STATE THREAD...: nearly all of each thread's samples are in that state.
assert_state() {
    local thread all
    prof-report -q -e wall --threads -f collapsed -o all.txt "$1"
    prof-report -q -e wall --threads --state "$2" -f collapsed -o state.txt "$1"
    for thread in "${@:3}"; do
        echo "$thread is $2"
        all=$(samples all.txt "^\[$thread ")
        ((all > 10))
        assert_between "$(samples state.txt "^\[$thread ")" $((all * 7 / 10)) "$all"
    done
}

length_ms() {
    prof-report -q -f json "$1" | jq '.duration_ns / 1e6 | round'
}

# assert_busy_share [COMMAND_BEFORE...]: 800 samples of a 20% share have a deviation of 1.4.
assert_busy_share() {
    "$@" prof-record --wall 3ms --thread sleepers -o out.collapsed -- "$WORKLOADS/sleepers" 2.5 >truth
    local busy awake
    read -r busy awake < <(tail -n 1 truth)
    assert_percent out.collapsed 'main;busy' $((busy - 7)) $((awake + 7))
}

@test "a thread that keeps to a rhythm gets its true share" {
    assert_busy_share env
}

@test "the same where perf events are forbidden" {
    # Stacks then come at the kernel's ticks, which bursts in step with them can all miss.
    PERIOD=0.0103 assert_busy_share "$WORKLOADS/sandbox" refuse-perf
}

# watcher_slice COMMAND...: runs what ends in `prof-record ... --`, and prints the watcher's slice.
watcher_slice() {
    "$@" python3 -c '
import glob, time
time.sleep(0.5)
for task in glob.glob("/proc/self/task/*"):
    if open(task + "/comm").read() == "prof watcher\n":
        print(*[line.split()[-1] for line in open(task + "/sched") if "se.slice" in line])'
}

@test "the watcher asks for short turns under a container's filter, but under none that may kill" {
    local -a record=(prof-record -q -e wall -o out.collapsed --)
    [[ $(watcher_slice "${record[@]}") == 100000 ]] || skip "needs Linux 6.12"
    assert_equal "$(watcher_slice "$WORKLOADS/sandbox" refuse-perf "${record[@]}")" 100000
    run -0 watcher_slice "$WORKLOADS/sandbox" kill-setattr "${record[@]}"
    ((output > 100000))
    run -0 watcher_slice "$WORKLOADS/sandbox" refuse-perf "${record[@]}" "$WORKLOADS/sandbox" kill-setattr
    ((output > 100000))
}

@test "native threads have their states, whole stacks, and all of the time" {
    prof-record -e wall,offcpu --wall 10ms -o out.jfr -- "$WORKLOADS/sleepers" 1.5
    assert_state out.jfr io pipe
    assert_state out.jfr blocked mutex
    assert_state out.jfr waiting condition
    assert_percent all.txt ';start_thread;in_fixed_frame;fixed_frame;poll' 97 100 '^\[fixed '
    assert_percent all.txt ';start_thread;in_varying_frame;varying_frame;pause' 97 100 '^\[varying '

    local length
    length=$(length_ms out.jfr)
    assert_between "$(($(samples all.txt '^\[pipe ') * 10))" 1460 $((length + 10))
    assert_between "$(($(samples all.txt '^\[sleepers ') * 10))" 1460 $((length + 10))
    prof-report -e offcpu --threads -f collapsed -o off.txt out.jfr
    assert_between "$(samples off.txt '^\[pipe .*;on_pipe;.*read')" 1440e6 "$((length + 10))e6"
    assert_percent off.txt ';busy' 0 1 '^\[sleepers '
}

@test "one thread that moves among hundreds that sleep is noticed" {
    prof-record --wall 10ms --thread mover -o out.collapsed -- "$WORKLOADS/sleepers" 1.4 400
    assert_between "$(samples out.collapsed first_half)" 60 80
}

# assert_java_sleepers RECORDING
assert_java_sleepers() {
    assert_state "$1" blocked onMonitor onLock
    assert_state "$1" parked onLatch
    assert_state "$1" waiting onObject
    assert_state "$1" io onPipe
    assert_state "$1" runnable onCpu
    local thread
    for thread in onMonitor onLock onLatch onObject onClock onPipe onCpu; do
        assert_percent all.txt "^[^;]*;java/lang/Thread\.run;.*;Sleepers\.$thread" 75 100 "^\[$thread "
    done
    assert_percent all.txt 'incomplete|lost native' 0 1 '^\[on'
}

@test "Java threads have their states and whole stacks" {
    local jdk
    for jdk in $(jdk_homes); do
        prof-record --wall 10ms -o out.jfr -- "$jdk/bin/java" -cp "$WORKLOADS" Sleepers 1.5
        assert_java_sleepers out.jfr
    done
}

@test "the same after an attach, which leaves no thread or timer behind" {
    local jdk
    for jdk in $(jdk_homes); do
        start_target "$jdk/bin/java" -cp "$WORKLOADS" Sleepers 600
        prof-attach -e cpu,wall --wall 10ms -d 1 -o out.jfr "$target"
        assert_java_sleepers out.jfr
        run -1 grep -s 'prof watcher' /proc/"$target"/task/*/comm
        assert_equal "$(cat "/proc/$target/timers")" ""
        kill "$target"
    done
}

@test "dump has the waits that still go on, and -e chooses among the events" {
    require_ptrace
    start_target "$WORKLOADS/sleepers" 600
    prof-attach start -e cpu,offcpu "$target"
    has_waited() { prof-attach dump -q -e offcpu -f collapsed "$target" | grep -q ';on_pipe;'; }
    wait_until has_waited
    prof-attach stop -o /dev/null "$target"
}

@test "a program that cannot take the agent has its CPU time recorded, and the rest named" {
    require_perf_events
    cc -O2 -D_GNU_SOURCE -static -pthread -o static "$ROOT/tests/workloads/native/sleepers.c"
    start_target ./static 600
    run -0 prof-attach -e cpu,wall -F 1000 -d 300ms -o out.collapsed "$target"
    assert_output --regexp 'recording cpu without wall: .*statically linked'
    grep -q busy out.collapsed
    refused 'statically linked' -e wall -o /dev/null "$target"
}

@test "the children of a fork are watched too" {
    prof-record --wall 10ms -o out.collapsed -- bash -c '(read -rt 0.5 <> <(:); true) & wait'
    assert_between "$(samples out.collapsed 'select')" 45 100
}

@test "the watcher does not outlive the program's last thread" {
    run -0 prof-record -q -e wall -o out.jfr -- "$WORKLOADS/last_thread" 0.1
    assert_output "flushed at exit"
}

@test "a program of one thread can still change its user and its namespaces" {
    require_namespaces
    run -0 prof-record -q -e wall -o out.jfr -- setpriv --reuid=54321 --regid=54321 --clear-groups id -u
    assert_output 54321
    unshare --map-root-user true || skip "user namespaces are forbidden"
    run -0 prof-record -q -e wall -o out.jfr -- unshare --map-root-user --pid --fork id -u
    assert_output 0
}

@test "the rate goes to the first kind of event, and an unclear one is refused" {
    prof-record -e wall -F 200 -o out.collapsed -- sleep 0.5
    assert_between "$(samples out.collapsed)" 95 400
    run -125 prof-record -e lock,nativelock --interval 1ms -- true
    assert_output --partial 'unclear which event'
    run -125 prof-record --wall 1us -- true
    assert_output --partial 'out of range'
}
