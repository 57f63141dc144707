#!/usr/bin/env bats
# Waits for Java's locks, on each JDK in JDKS or else the one at hand.
# shellcheck disable=SC2154 # start_jvm sets `jvm` and `input`

load helpers
load recording
load told-jvm

# The leaf of each of Contended's locks.
declare -gA CLASS_OF=(
    [monitor]='Contended.Account'
    [reentrant]='java/util/concurrent/locks/ReentrantLock.NonfairSync'
    [readwrite]='java/util/concurrent/locks/ReentrantReadWriteLock.NonfairSync'
    [stamped]='Contended.Stamps'
    [semaphore]='java/util/concurrent/Semaphore.NonfairSync'
)

# record_locks JDK ARGUMENT...: gives locks.jfr and java.out.
record_locks() {
    echo "recording $*"
    prof-record -e lock -o locks.jfr -- "$1/bin/java" -cp "$WORKLOADS" "${@:2}" >java.out
}

# Records Contended, which start_jvm has started with "told".
attach_to_contended() {
    prof-attach start -q -e lock "$jvm"
    wait_until has_watcher
    echo >&"$input"
    wait_until grep -q semaphore java.out
    prof-attach stop -o locks.jfr "$jvm"
}

has_watcher() {
    grep -qx 'prof watcher' /proc/"$jvm"/task/*/comm
}

# Each lock's waiting in locks.jfr is within 15% of what its waiter measured.
assert_true_waiting() {
    local kind truth
    prof-report -e lock --threads -f collapsed -o waits.txt locks.jfr
    for kind in "${!CLASS_OF[@]}"; do
        truth=$(sed -n "s/^$kind //p" java.out)
        echo "$kind waited for $truth ns"
        assert_near "$(samples waits.txt ";Contended\\.await;.*;${CLASS_OF[$kind]} ")" "$truth" 15
    done
}

# assert_true_holders KIND...
assert_true_holders() {
    local kind
    prof-report --holders -f collapsed -o holders.txt locks.jfr
    for kind in "$@"; do
        assert_percent holders.txt ';Contended\.holdLong' 80 100 ";${CLASS_OF[$kind]} "
    done
}

@test "at launch, each kind of lock has its true waiting and its true holder, which is running" {
    local jdk
    for jdk in $(jdk_homes); do
        record_locks "$jdk" Contended 0.6 spinning
        assert_true_waiting
        assert_true_holders monitor reentrant readwrite
        assert_percent holders.txt '^\[unknown holder\]' 100 100 'Semaphore|Stamps'
    done
}

@test "so it has after an attach, and not only the first" {
    local jdk
    for jdk in $(jdk_homes); do
        start_jvm "$jdk" Contended 0.6 told
        prof-attach -q -e lock -d 0.1 -o first.jfr "$jvm"
        attach_to_contended
        assert_true_waiting
        assert_true_holders monitor reentrant readwrite
        stop_jvm
    done
}

@test "so it has with -agentpath" {
    java "-agentpath:$BUILD/lib/libprofagent.so=start,event=lock,file=locks.jfr" \
        -cp "$WORKLOADS" Contended 0.6 >java.out
    assert_true_waiting
    assert_true_holders monitor reentrant
}

@test "holders are found with other layouts of objects and ways of locking" {
    local jdk mode
    for jdk in $(jdk_homes); do
        for mode in -XX:+UseZGC -XX:+UseCompactObjectHeaders -XX:LockingMode=1 -XX:LockingMode=2; do
            set -- -XX:+UnlockExperimentalVMOptions "$mode"
            "$jdk/bin/java" "$@" -version &>/dev/null || continue
            record_locks "$jdk" "$@" Contended 0.4
            assert_true_holders monitor reentrant
        done
    done
}

@test "waiting for work, a latch, a future or a notification is not contention" {
    local jdk
    for jdk in $(jdk_homes); do
        record_locks "$jdk" Idle 0.6 2>errors.txt
        refute grep 'lock event' errors.txt
        prof-report -q -e lock -f collapsed -o waits.txt locks.jfr
        refute grep -E '(Condition|Latch|Future|Queue|Pool)[^;]* [0-9]+$' waits.txt
        # Three such threads are idle throughout. As one starts, it may truly wait for a lock.
        assert_between "$(samples waits.txt 'getTask')" 0 5e8
    done
}

@test "a thread that was signalled waits for its lock, and one that was not does not" {
    local jdk thread
    for jdk in $(jdk_homes); do
        record_locks "$jdk" Retaken 0.8
        prof-report -e lock --threads -f collapsed -o waits.txt locks.jfr
        for thread in notified signalled signalled-writer; do
            assert_between "$(samples waits.txt "^\\[$thread tid.*\\.(wait|await)")" 2e8 60e9
        done
        refute grep -E '^\[forgotten.*\.await' waits.txt
    done
}

# Whether a dump of the recording holds this many waits, and a report with this line.
has_waits() {
    prof-attach dump -o locks.jfr "$jvm"
    prof-report -q -e lock --threads -f collapsed -o waits.txt locks.jfr
    (($(wc -l <waits.txt) >= $1)) && prof-report -e lock locks.jfr | grep -qE "$2"
}

@test "waits from before the attach are recorded, with their holders" {
    local jdk
    for jdk in $(jdk_homes); do
        start_jvm "$jdk" Queued
        prof-attach start -q -e lock "$jvm"
        wait_until has_waits 6 'guest-2 .*held by \[owner '
        prof-attach stop -o locks.jfr "$jvm"
        assert_equal "$(sed -E 's/^\[([^ ]*).*/\1/' waits.txt | sort | xargs)" \
            'clerk-1 clerk-2 guest-1 guest-2 notified writer'
        prof-report --holders -f collapsed -o holders.txt locks.jfr
        # A dump that comes before the first look at the holder has a piece without one.
        assert_percent holders.txt ';Queued\.keepLedger;' 100 100 '^java.*Queued.Ledger'
        assert_percent holders.txt ';Queued\.keepLock;' 100 100 '^java.*ReentrantLock.NonfairSync [0-9]'
        stop_jvm
    done
}

@test "a deadlock from before the attach is reported as its cycle" {
    local jdk
    for jdk in $(jdk_homes); do
        start_jvm "$jdk" Stuck
        prof-attach start -q -e lock "$jvm"
        wait_until has_waits 2 '^Deadlock'
        run -0 prof-report -e lock locks.jfr
        assert_line --regexp '\[left-first .* java/lang/Object .*held by \[right-first '
        assert_line --regexp '\[right-first .* java/lang/Object .*held by \[left-first '
        stop_jvm
    done
}

@test "virtual threads' waits are true and have their names, at launch and after an attach" {
    require_jdk 21
    local jdk carriers=-Djdk.virtualThreadScheduler.parallelism=10
    for jdk in $(jdks_from 21); do
        record_locks "$jdk" "$carriers" Contended 0.6 virtual
        assert_true_waiting
        assert_true_holders monitor reentrant
        assert_percent waits.txt '^\[waiter stamped ' 100 100 "${CLASS_OF[stamped]}"

        start_jvm "$jdk" "$carriers" Contended 0.6 virtual spinning told
        attach_to_contended
        assert_true_waiting
        assert_true_holders monitor reentrant
        stop_jvm
    done
}

@test "the program sees nothing, and -Xcheck:jni has nothing new to say" {
    local jdk program
    for jdk in $(jdk_homes); do
        program=("$jdk/bin/java" -Xcheck:jni -cp "$WORKLOADS" Contended 0.1)
        (($(jdk_version "$jdk") < 21)) || program+=(virtual)
        "${program[@]}" 2>&1 | tr -d 0-9 >alone.txt
        prof-record -q -e lock -o locks.jfr -- "${program[@]}" 2>&1 | tr -d 0-9 >recorded.txt
        grep -q '^semaphore' alone.txt
        diff alone.txt recorded.txt
    done
}

@test "a program that is not Java has its other events, and a message that says why" {
    run -0 prof-record -e lock,wall --wall 5ms -o out.jfr -- sleep 0.2
    assert_output --partial 'the lock event is missing, since no Java program ran'
    prof-report -e wall -f collapsed out.jfr | grep -q nanosleep
}
