#!/usr/bin/env bats
# Each thread's states over time, against the accounts that the threads keep of themselves.
# shellcheck disable=SC2154 # targets.bash sets `target` and `public`

load helpers
load recording
load targets

# spent THREAD [REGEX]: the nanoseconds in states.txt of that thread's stacks that match.
spent() {
    samples states.txt "\\[$1 tid=[0-9]+\\];.*${2:-}"
}

# own THREAD life|cpu|ready|reading|blocks: from the thread's own account in target.out.
own() {
    awk -v thread="$1" -v wanted="$2" '
        BEGIN { split("name life cpu ready reading blocks", names) }
        $1 == thread { for (i in names) if (names[i] == wanted) print $i }' target.out
}

report_states() {
    prof-report -q -e "${1:-sched}" --threads -f collapsed -o states.txt sched.jfr
}

# The spans in sched.jfr, by the JDK's reader: thread, state, duration, time in the state, entries.
spans() {
    jfr print --json --stack-depth 0 --events profiler.ThreadState sched.jfr | jq -r '
        def seconds: .[2:-1] | tonumber;
        .recording.events[].values |
        [.eventThread.osName, .state, (.duration, .timeInState | seconds), .entries] | @tsv'
}

# assert_lives PERCENT SECONDS: each of the threads in states.txt is accounted for that long.
assert_lives() {
    local thread
    for thread in spinner-1 locked-out reader napper mixed; do
        assert_near "$(spent "$thread")" "${2:-$(own "$thread" life)}" "$1"
    done
}

recorded_length() {
    prof-report -q -e sched -f json sched.jfr | jq '.duration_ns'
}

@test "sched divides each thread's life among its states, as the kernel's accounts do" {
    require_perf_events
    prof-record -e sched,offcpu -o sched.jfr -- "$WORKLOADS/states" 2.2 >target.out
    report_states
    assert_lives 3
    local thread life
    life=$(own napper life)
    for thread in spinner-1 spinner-2 napper; do
        assert_near "$(spent "$thread" running)" "$(own "$thread" cpu)" 10 "$life"
        # For the napper, which is seldom preempted, this is the latency of its wake-ups.
        assert_near "$(spent "$thread" 'waiting for a CPU')" "$(own "$thread" ready)" 10 "$life"
    done
    assert_near "$(spent locked-out await_lock)" $((life - $(own locked-out ready))) 5
    assert_near "$(spent reader await_input)" $((life - $(own reader ready))) 5
    assert_between "$(spent mixed ';read;')" $(($(own mixed reading) / 4)) $(($(own mixed reading) * 5 / 4))
    refute_regex "$(<states.txt)" 'prof watcher'

    spans >spans.txt
    local blocks
    blocks=$(awk '$1 == "napper" && $2 == "STATE_SLEEPING" { sum += $5 } END { print sum }' spans.txt)
    assert_near "$blocks" "$(own napper blocks)" 10
    # A long wait comes in pieces and is entered once; merged ones span a tenth of a second at most.
    assert_equal "$(awk '$1 == "locked-out" && $2 ~ "BLOCKED" && $3 > 0.1 { print $5 }' spans.txt |
        head -n 2 | xargs)" '1 0'
    assert_equal "$(awk '$5 > 1 && $3 > 0.1' spans.txt)" ''
    grep -q $'^reader\tSTATE_IO\t' spans.txt

    local asleep
    asleep=$(spent napper usleep)
    report_states offcpu
    assert_equal "$(spent napper usleep)" "$asleep"
    assert_equal "$(spent napper running)" 0
}

@test "sched needs no privilege, and follows forks and programs" {
    require_root
    require_perf_events
    (($(</proc/sys/kernel/perf_event_paranoid) <= 2)) || skip "perf events need a privilege"
    make_public_folder
    cp -r "$BUILD"/{bin,lib} "$WORKLOADS/states" "$public"
    chmod -R a+rX "$public"
    "${AS_STRANGER[@]}" "$public/bin/prof-record" -e sched -- sh -c "$public/states 1; true" \
        >sched.jfr 2>target.out
    refute_regex "$(<target.out)" 'estimated'
    report_states
    assert_lives 5
    assert_near "$(spent spinner-1 'waiting for a CPU')" "$(own spinner-1 ready)" 15
}

@test "after an attach, even threads that never run are accounted for the whole recording" {
    require_perf_events
    require_ptrace
    start_target "$WORKLOADS/states" 100
    prof-attach -e sched -d 1s -o sched.jfr "$target"
    report_states
    assert_lives 3 "$(recorded_length)"
    assert_near "$(spent locked-out await_lock)" "$(recorded_length)" 3
    refute_regex "$(<states.txt)" 'prof (watcher|keeper)'
}

@test "sched gives stacks to the threads of another PID namespace" {
    require_perf_events
    require_namespaces
    make_public_folder
    cp "$WORKLOADS/states" "$public"
    start_container rw,exec "$public/states" 100
    prof-attach -e sched -d 0.5s -o sched.jfr "$target"
    report_states
    assert_near "$(spent reader await_input)" "$(recorded_length)" 10
}

@test "a delay is left out of every thread's time" {
    require_perf_events
    prof-record -e sched -D 300 -d 0.5s -o sched.jfr -- "$WORKLOADS/states" 1.2 >target.out
    report_states
    assert_near "$(spent reader)" "$(recorded_length)" 10
}

@test "a flood of switches is counted in full and makes a small file" {
    require_perf_events
    run -0 prof-record -e sched -o sched.jfr -- "$WORKLOADS/states" 1 rally
    assert_line --partial ' 0 dropped'
    echo "$output" >target.out
    prof-report -q -e sched --samples --threads -f collapsed -o states.txt sched.jfr
    assert_near $(($(spent server) - $(spent server '(running|waiting for a CPU)'))) "$(own server blocks)" 3
    assert_between "$(stat -c %s sched.jfr)" 1 100000
}

has_switched() {
    (($(awk '/ctxt_switches/ { sum += $2 } END { print sum }' /proc/"$1"/task/*/status) > $2))
}

@test "lost records are counted, and the rest is kept" {
    require_perf_events
    start_target prof-record -e sched -o sched.jfr -- "$WORKLOADS/states" 100 rally
    local program
    program=$(pgrep -P "$target")
    started+=("$program")
    kill -STOP "$target"
    # A ring holds the records of 44,000 switches.
    wait_until has_switched "$program" 100000
    kill -KILL "$program"
    kill -CONT "$target"
    wait "$target" || true
    assert_regex "$(<target.err)" 'records of context switches were lost'
    assert_regex "$(<target.err)" ' [0-9]{5,} dropped'
    report_states
    assert_between "$(spent server)" 1 "$(recorded_length)"
}

@test "where perf events are forbidden, sched comes from the wall rounds and says so" {
    "$WORKLOADS/sandbox" refuse-perf prof-record -e sched -o sched.jfr -- "$WORKLOADS/states" 1.5 \
        >target.out 2>messages.txt
    assert_regex "$(<messages.txt)" 'forbidden, so sched is estimated from wall samples'
    report_states
    assert_lives 10
    assert_near "$(spent reader await_input)" "$(own reader reading)" 10
    assert_near "$(spent spinner-1 running)" "$(own spinner-1 life)" 10
}

@test "Java threads have their own names, even those that never block" {
    local jdk
    for jdk in $(jdk_homes); do
        prof-record -e sched -o sched.jfr -- "$jdk/bin/java" -cp "$WORKLOADS" Split 0.5 >target.out
        report_states
        assert_between "$(spent work running)" 400000000 1000000000
    done
}
