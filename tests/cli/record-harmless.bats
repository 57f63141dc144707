#!/usr/bin/env bats
# The target comes first: it behaves as it would alone, whatever happens to us.

load helpers
load recording

teardown() {
    [[ ! -s target.pid ]] || kill -KILL "$(<target.pid)" 2>/dev/null || true
}

# assert_undisturbed COMMAND...: the same output and status as alone, on every clock at a high rate,
# and with every kind of wait. Sets `expected_status`.
assert_undisturbed() {
    local clock status
    expected_status=0
    "$@" >expected 2>&1 || expected_status=$?
    for clock in "${CLOCKS[@]}" "cpu,$WAITS --wall 500us"; do
        status=0
        # shellcheck disable=SC2086 # the last holds several words
        prof-record -q -e $clock -F 10000 -o out.jfr -- "$@" >actual 2>&1 || status=$?
        diff expected actual
        assert_equal "$clock: $status" "$clock: $expected_status"
    done
}

# assert_succeeds_undisturbed COMMAND...
assert_succeeds_undisturbed() {
    assert_undisturbed "$@"
    has_samples out.jfr 10
    ((expected_status == 0)) || fail "alone, it ends with $expected_status: $(<expected)"
}

# start_spinning PROF_RECORD_OPTION...: sets `recorder` and `target`.
start_spinning() {
    # shellcheck disable=SC2016 # the inner shell expands them
    env --default-signal prof-record "$@" -- sh -c 'echo $$ >target.pid; exec "$0" 600' "$WORKLOADS/inlined" 3>&- &
    recorder=$!
    wait_until test -s target.pid
    target=$(<target.pid)
}

assert_recorder_exits() {
    local status=0
    wait "$recorder" || status=$?
    assert_equal $status "$1"
}

@test "a shell pipeline with GNU sort, and command substitution" {
    # shellcheck disable=SC2016 # the inner shell expands them
    assert_succeeds_undisturbed bash -c \
        'seq 500000 | sort -r | gzip | cksum; for i in $(seq 50); do echo "$(expr $i + $(echo 1))"; done; yes | head -1'
}

@test "a program with its own SIGPROF, SIGTRAP and SIGSEGV handlers, masks and signal stack" {
    assert_succeeds_undisturbed "$WORKLOADS/own_signals" 0.3
}

@test "a program that crashes dies of the same signal" {
    ulimit -c 0
    run -139 prof-record -o out.jfr -- "$WORKLOADS/crash" fault
    run -133 prof-record -o out.jfr -- "$WORKLOADS/crash" trap
}

@test "ignored and blocked signals, descriptors and limits are inherited as they were" {
    env --ignore-signal=TRAP,CHLD,PIPE --block-signal=TRAP,USR1 bash -c '
        show() { "$@" env grep files /proc/self/limits; "$@" env --list-signal-handling true 2>&1; }
        show >expected
        show prof-record -q -o out.jfr -- >actual'
    grep -q 'TRAP.*BLOCK,IGNORE' expected
    diff expected actual
    # shellcheck disable=SC2016 # the inner shell expands them
    assert_undisturbed bash -c 'for n in 3 4 5 6 7 8 9; do readlink /proc/self/fd/$n >/dev/null; echo $?; done'
}

@test "a program that closes all descriptors and reuses their numbers" {
    assert_succeeds_undisturbed "$WORKLOADS/close_descriptors" 0.2
}

@test "dlopen and dlclose in a loop" {
    assert_succeeds_undisturbed "$WORKLOADS/dlopen_loop" 0.4
}

@test "threads with next to no stack left" {
    assert_succeeds_undisturbed "$WORKLOADS/small_stacks" 0.3
}

@test "system calls are neither interrupted nor cut short" {
    assert_succeeds_undisturbed "$WORKLOADS/system_calls" 0.4
}

@test "nor are they beside the watcher, on any clock" {
    for clock in "${CLOCKS[@]}"; do
        run -0 prof-record -F 10000 -e "$clock,wall,sched" --wall=200us -o out.jfr -- "$WORKLOADS/system_calls" 1
        assert_line 'no call was disturbed'
    done
}

@test "a program built with AddressSanitizer" {
    cc -D_GNU_SOURCE -g -fsanitize=address -o checked "$ROOT/tests/workloads/native/fork_exec.c"
    assert_succeeds_undisturbed ./checked 0.2
}

@test "a program whose seccomp filter would kill it for our calls" {
    assert_undisturbed "$WORKLOADS/sandbox" kill-ioctl "$WORKLOADS/fork_exec" 0.1
    run -0 prof-record -o out.jfr -- "$WORKLOADS/sandbox" kill-ioctl true
    assert_output --partial "seccomp filter"
}

@test "a JVM that starts children, one with its own signals, and one with 2,000 threads" {
    local jdk
    ulimit -n 1024
    for jdk in $(jdk_homes); do
        RATE=10000 record_java "$jdk" Spawner 1
        assert_equal "$(<java.out)" "every child ended well"
        RATE=10000 record_java "$jdk" OwnSignal 0.5
        assert_equal "$(<java.out)" "signals that were never raised: 0"
        record_java "$jdk" ManyThreads 0.5
        assert_equal "$(<java.out)" "every file opened"
        assert_between "$(samples java.txt ManyThreads.openFiles)" 900 1200
    done
}

@test "the JVM's own checks find nothing to say about us" {
    local jdk
    for jdk in $(jdk_homes); do
        record_java "$jdk" -Xcheck:jni Split 0.3
        # JDK 8 finds fault with its own management library.
        assert_equal "$(<java.out)" "$("$jdk/bin/java" -cp "$WORKLOADS" -Xcheck:jni Split 0.01)"
    done
}

@test "kill -9 of the target loses no sample" {
    start_spinning -F 1000 -o out.jfr
    wait_until has_used "$target" 50
    local used
    used=$(cpu_hundredths "$target")
    kill -KILL "$target"
    assert_recorder_exits 137
    has_samples out.jfr $((used * 10 - 10))
}

@test "kill -9 of the collector leaves the target running, and a readable file" {
    start_spinning -F 1000 -o out.jfr
    wait_until has_samples out.jfr 1000
    kill -KILL "$recorder"
    assert_recorder_exits 137
    await_work "$target" 30
    has_samples out.jfr 1000
    prof-report --strict out.jfr
    jfr summary out.jfr
}

@test "an interrupt reaches the command, and the file is finished" {
    start_spinning -o out.html
    wait_until has_used "$target" 30
    kill -INT "$recorder"
    assert_recorder_exits 130
    has_samples out.html 25
}

@test "the file is finished even if the command ignores the interrupt" {
    # shellcheck disable=SC2016 # the inner shell expands it
    prof-record -o out.html -- sh -c 'trap "" TERM; echo $$ >target.pid; until [ -e out.html ]; do sleep 0.1; done' 3>&- &
    recorder=$!
    wait_until test -s target.pid
    kill -TERM "$recorder"
    assert_recorder_exits 0
}

@test "a full disk ends in 125, with the cause, once the command has finished" {
    run -125 prof-record -f jfr -o /dev/full -- "$WORKLOADS/fork_exec" 2
    assert_line "survived exec"
    assert_line --regexp 'No space left on device'
}

@test "a reader that goes away ends in 125, once the command has finished" {
    run -125 bash -o pipefail -c "prof-record -- '$WORKLOADS/fork_exec' 0.3 | true"
    assert_line "survived exec"
    assert_line --regexp 'Broken pipe'
}

@test "a stuck pipe does not stall the target" {
    prof-record -F 10000 -- sh -c "'$WORKLOADS/inlined' 2.5; touch finished" |
        { wait_until test -e finished; cat >out.jfr; }
    has_samples out.jfr 24000
}

@test "samples that a stopped collector cannot take are counted as drops" {
    # shellcheck disable=SC2016 # the inner shell expands them
    run -0 prof-record -F 10000 -o out.collapsed -- sh -c '
        java -cp "$0" CompileLoop 6 &
        # The agent has joined by the time that the launcher loads the JVM.
        while [ -d /proc/$! ] && ! grep -qs libjvm /proc/$!/maps; do sleep 0.05; done
        kill -STOP $PPID; wait; kill -CONT $PPID' "$WORKLOADS"
    assert_line --regexp ' [1-9][0-9]* dropped'
}
