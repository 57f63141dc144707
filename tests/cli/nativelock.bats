#!/usr/bin/env bats
# Waits for pthread locks, their holders, and waits that never end.
# shellcheck disable=SC2154 # targets.bash sets `target`

load helpers
load recording
load targets

# assert_waiting RECORDING TRUTH_FILE PERCENT: the total is that near the workload's own last one.
assert_waiting() {
    local truth
    truth=$(awk '/^waited/ { last = $2 } END { print last }' "$2")
    prof-report -q -e nativelock -f collapsed -o waits.txt "$1"
    prof-report -q -e nativelock --holders --threads -f collapsed -o holders.txt "$1"
    assert_near "$(samples waits.txt ';want_the_lock;')" "$truth" "$3"
}

# contend ARGUMENT...: runs the workload, whose waiting must be found in full.
contend() {
    prof-record -e nativelock -o out.jfr -- "$WORKLOADS/contended" 0.8 "$@" >truth
    assert_waiting out.jfr truth 15
}

assert_true_holder() {
    assert_percent holders.txt '^\[holder .*;hold_the_lock;' 80 100
}

# assert_deadlock FILE: it names the workload's cycle.
assert_deadlock() {
    cat "$1"
    grep -qE '\[left tid.* pthread_mutex_t 0x.*held by \[right ' "$1"
    grep -qE '\[right tid.* pthread_mutex_t 0x.*held by \[left ' "$1"
    assert_equal "$(grep -ci deadlock "$1")" 1
}

length_ns() {
    prof-report -q -f json "$1" | jq .duration_ns
}

@test "brief waits for a holder that sleeps are charged to it" {
    contend mutex sleep 100
    assert_true_holder
    assert_percent waits.txt '^clone3?;start_thread;run_waiter;want_the_lock;.*pthread_mutex_t ' 99 100
}

@test "brief waits for a holder that spins are charged to it" {
    contend robust spin 200
    assert_true_holder
}

@test "long waits are charged to their holder, even where perf events are forbidden" {
    "$WORKLOADS/sandbox" refuse-perf prof-record -e nativelock -o out.jfr -- \
        "$WORKLOADS/contended" 0.5 timed spin 300000 >truth
    assert_waiting out.jfr truth 5
    assert_true_holder
}

@test "a read-write lock's writer is named, and its readers are unknown" {
    contend rwlock sleep 3000
    assert_true_holder
    assert_percent waits.txt ';pthread_rwlock_t ' 100 100
    contend readers sleep 3000
    assert_percent holders.txt '\[unknown holder\]' 80 100
}

@test "waits far shorter than the interval still add up" {
    prof-record --nativelock 2ms -o out.jfr -- "$WORKLOADS/contended" 1.5 mutex sleep 100 >truth
    assert_waiting out.jfr truth 20
}

@test "a storm of waits is thinned out, and still adds up" {
    run -0 prof-record -e nativelock -o out.jfr -- "$WORKLOADS/contended" 1 mutex sleep 20
    assert_output --regexp ' 0 dropped'
    assert_waiting out.jfr <(echo "$output") 25
    # The limit is 3,000 a second, after a first burst.
    local length count
    length=$(length_ns out.jfr)
    count=$(prof-report -q --samples -f collapsed out.jfr | samples -)
    assert_between "$count" 10 $((length * 4000 / 1000000000))
}

@test "every kind of lock behaves as it does alone, and a wait that is left has an end" {
    "$WORKLOADS/lock_rules" 0 >alone
    prof-record -o /dev/null -- "$WORKLOADS/lock_rules" 0 >passed_on
    prof-record -e nativelock -o out.jfr -- "$WORKLOADS/lock_rules" 0.6 >recorded
    diff alone passed_on
    diff alone recorded
    run -0 prof-report out.jfr
    assert_output --regexp 'wait_in_vain'
    [[ $output != *"never ended"* ]]
}

@test "an allocator may lock before the agent has started" {
    LD_PRELOAD=$BUILD/lib/libprofagent.so:$WORKLOADS/libearly_allocator.so \
        PROF_COMMAND=start,event=nativelock,file=out.jfr "$WORKLOADS/contended" 0.3 mutex sleep 5000 >truth
    assert_waiting out.jfr truth 15
}

@test "waits are recorded after an attach, and after another" {
    require_ptrace
    start_target "$WORKLOADS/contended" 0 mutex sleep 2000
    is_hooked() { grep -qs 'prof watcher' /proc/"$target"/task/*/comm; }
    has_run() { (($(grep -c waited target.out) == $1)); }
    local turn
    for turn in 1 2; do
        prof-attach start -e nativelock "$target"
        wait_until is_hooked
        kill -USR1 "$target"
        wait_until has_run "$turn"
        prof-attach stop -o out.jfr "$target"
        assert_waiting out.jfr target.out 15
        assert_true_holder
    done
}

@test "a deadlock is named, even if the program is then killed" {
    prof-record -e nativelock -o out.jfr -- "$WORKLOADS/deadly_embrace" 600 >target.out 2>messages 3>&- &
    local recorder=$!
    started+=("$recorder")
    wait_until has_said ready
    target=$(pgrep -P "$recorder")
    started+=("$target")
    # The watcher sleeps once for each look, and those are 2.5 ms apart at the least.
    has_looked() {
        local watcher
        watcher=$(dirname "$(grep -l 'prof watcher' /proc/"$target"/task/*/comm)")
        looks=$(awk '/^voluntary/ { print $2 }' "$watcher/status")
        ((looks >= ${first:=$looks} + 30))
    }
    wait_until has_looked
    kill -KILL "$target"
    wait "$recorder" || true
    assert_deadlock messages
    prof-report -f collapsed -o waits.txt out.jfr
    assert_percent waits.txt ';go_(left|right);pthread_mutex_t ' 99 100
}

@test "a deadlock from before the attach is in each dump, and counts once" {
    require_ptrace
    start_target "$WORKLOADS/deadly_embrace" 600
    has_deadlock() { prof-attach dump -o dump.jfr "$target" 2>&1 | grep -qi deadlock; }
    local length
    for _ in 1 2; do
        prof-attach start -e nativelock "$target"
        wait_until has_deadlock
        sleep 0.3
        has_deadlock
        prof-attach stop -o out.jfr "$target" 2>messages
        assert_deadlock messages
        prof-report -f collapsed -o waits.txt out.jfr
        length=$(length_ns out.jfr)
        assert_between "$(samples waits.txt go_left)" 1e8 "$length"
        assert_percent waits.txt ';go_(left|right);' 100 100
    done
}

@test "waiting from before a delay is left out" {
    prof-record -e nativelock -D 500 -o out.jfr -- "$WORKLOADS/deadly_embrace" 1.1
    prof-report -f collapsed -o waits.txt out.jfr
    assert_between "$(samples waits.txt go_left)" 1e8 "$(length_ns out.jfr)"
}

@test "a JVM's native code has its waits under its Java frames" {
    prof-record -e nativelock -o out.jfr -- java -Djava.library.path="$WORKLOADS" \
        -cp "$WORKLOADS" NativeLocks 0.7 >truth
    assert_waiting out.jfr truth 15
    assert_percent waits.txt ';NativeLocks\.want;' 100 100 want_the_lock
    assert_percent holders.txt ';NativeLocks\.hold;' 80 100
}
