#!/usr/bin/env bats
# The filters on the JDK's own record of waits, checked by what the program did and by `jfr`.

load helpers

LEDGER="FlightWaits\$Ledger"

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    java -cp "$BUILD/workloads" FlightWaits waits.jfr
    jfr print --json --stack-depth 0 waits.jfr >jdk.json
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    ln -s "$BATS_FILE_TMPDIR"/{waits.jfr,jdk.json} .
}

# report FILTER [OPTION...]
report() {
    prof-report -q -f json "${@:2}" waits.jfr | jq -r "$1"
}

# Prints "thread leaf" for each stack.
threads_and_leaves() {
    prof-report -q -f collapsed --threads "$@" waits.jfr |
        sed -E 's/^\[([^]]*) tid=[0-9]+\].*;([^;]*) [0-9]+$/\1 \2/'
}

# jdk_count TYPE [CONDITION]
jdk_count() {
    jq "[.recording.events[] | select(.type == \"$1\").values | select(${2:-true})] | length" jdk.json
}

@test "a thread that is parked on a queue is no contention" {
    run threads_and_leaves --lock
    assert_line "entering $LEDGER"
    assert_line "locking java/util/concurrent/locks/ReentrantLock\$NonfairSync"
    refute_line --partial ConditionObject

    run threads_and_leaves -e jdk.ThreadPark
    assert_line --regexp '^idle .*ConditionObject$'
    assert_equal "$(report .samples -e jdk.ThreadPark)" "$(jdk_count jdk.ThreadPark)"
    prof-report -o copy.jfr waits.jfr
    assert_equal "$(prof-report -f json --lock copy.jfr | jq .total)" "$(report .total --lock)"
}

@test "--state and --threads work on the JDK's monitor, park and sleep events" {
    run threads_and_leaves --lock --state blocked
    assert_line "entering $LEDGER"
    refute_line --partial NonfairSync
    run threads_and_leaves --lock --state parked
    assert_line --partial locking
    refute_line --partial Ledger
    run threads_and_leaves -e jdk.JavaMonitorWait --state waiting
    assert_line "listening $LEDGER"
    assert_between "$(report .total -e jdk.ThreadSleep --state sleeping --thread keeper)" 50e6 100e9
    assert_equal "$(report .total -e jdk.ThreadSleep --state running)" 0
}

@test "--holders has the JDK's previous owner, and the same total in every format" {
    run -0 prof-report -f collapsed --holders --threads waits.jfr
    assert_line --regexp '^\[keeper tid=[0-9]+\];\[held by keeper\];FlightWaits.Ledger [0-9]+$'
    assert_line --regexp '^\[unknown thread\];\[unknown holder\];.*NonfairSync [0-9]+$'
    total=$(report .total --lock)
    for format in collapsed html jfr pprof; do
        prof-report --holders -f "$format" -o held waits.jfr
        prof-report -q -f json held >held.json
        assert_equal "$format $(jq .total held.json)" "$format $total"
        grep -qF '[held by keeper]' held.json
    done
    prof-report --holders -f perf-script waits.jfr >held
    assert_equal "$(awk '/: $/ { sum += $(NF - 1) } END { printf "%.0f", sum }' held)" "$total"
    run -0 prof-diff -f collapsed --holders --thread entering waits.jfr waits.jfr
    assert_line --regexp '^\[held by keeper\];FlightWaits.Ledger [0-9]+ [0-9]+$'
}

@test "the summary names the lock, its holder and the threads that waited" {
    run -0 prof-report --top 0 waits.jfr
    assert_line --partial "1 wait   $LEDGER in FlightWaits.enter"
    assert_line --partial '100% held by [keeper tid='
    assert_line --partial 'NonfairSync in FlightWaits.lock'
    entering='.blocked_threads[] | select(.thread | startswith("[entering "))'
    assert_between "$(report "$entering | .states_ns.blocked")" 50e6 100e9
}

@test "each pause counts once" {
    assert_equal "$(report .gc_pauses.count)" "$(jdk_count jdk.GCPhasePause)"
    assert_equal "$(report .samples --gc)" "$(jdk_count jdk.GCPhasePause)"
    assert_between "$(report .samples --gc)" 1 100
    assert_equal "$(report .safepoints.count)" "$(jdk_count jdk.ExecuteVMOperation .safepoint)"
    assert_equal "$(report .time_to_safepoint.count)" "$(jdk_count jdk.SafepointBegin)"
}
