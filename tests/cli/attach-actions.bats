#!/usr/bin/env bats
# The actions of prof-attach that need no recording.
# shellcheck disable=SC2154 # targets.bash sets `target` and `public`

load helpers
load recording
load targets

# group REGEX: the group of threads in threads.txt whose heading matches.
group() {
    PATTERN=$1 awk -v RS= -F '\n' '$1 ~ ENVIRON["PATTERN"]' threads.txt
}

@test "threads groups a JVM's like stacks, names a deadlock, and keeps names as text" {
    local jdk
    for jdk in $(jdk_homes); do
        start_java
        prof-attach threads "$target" >threads.txt

        run group idle-1
        assert_line -n 0 --regexp '^3 threads, WAITING \(parking\): idle-1 \([0-9]+\), idle-2 \([0-9]+\), a "b"'
        assert_line --partial '    Stuck.awaitWork(Stuck.java:12)'
        assert_line --regexp 'parking to wait for +<0x.*CountDownLatch'
        [[ ${lines[0]} =~ idle-2\ \(([0-9]+) && -d /proc/$target/task/${BASH_REMATCH[1]} ]]
        run group left-first
        assert_line -n 0 --partial 'BLOCKED (on object monitor)'
        assert_line --partial '    Stuck.lockBoth('
        run group Deadlock
        assert_line --partial 'held by "left-first"'
        run -1 grep -c $'\e' threads.txt

        "$jdk/bin/jstack" "$target" >jstack.txt
        assert_equal "$(grep -E '^[0-9]+ threads?, [A-Z]' threads.txt | grep -v RUNNABLE |
            awk '{ sum += $1 } END { print sum }')" \
            "$(grep 'Thread.State: ' jstack.txt | grep -vc RUNNABLE)"
        assert_undisturbed
    done
}

# The locks in threads.txt, each with its holder, less the addresses and ids.
lock_lines() {
    grep -E '^(Lock|  held by) ' threads.txt | sed -E 's/ 0x[0-9a-f]+//; s/ \([0-9]+\)//g'
}

@test "threads groups a JVM's blocked threads by lock, with the holder's stack" {
    local jdk
    for jdk in $(jdk_homes); do
        start_target "$jdk/bin/java" -XX:TieredStopAtLevel=1 -cp "$WORKLOADS" Queued
        prof-attach threads "$target" >threads.txt
        assert_equal "$(lock_lines)" "\
Lock (Queued\$Ledger) blocks 3 threads: notified, clerk-1, clerk-2
  held by bookkeeper, WAITING (parking):
Lock (java.util.concurrent.locks.ReentrantLock\$NonfairSync) blocks 2 threads: guest-1, guest-2
  held by owner, WAITING (parking):
Lock (java.util.concurrent.locks.ReentrantReadWriteLock\$NonfairSync) blocks 1 thread: writer
  held by [unknown holder]"
        assert_regex "$(group '^Lock.*clerk-1')" 'CountDownLatch.await.*Queued.keepLedger'
        assert_regex "$(group '^Lock.*guest-1')" 'CountDownLatch.await.*Queued.keepLock'
        refute_regex "$(<threads.txt)" 'Deadlock|ownable'
        assert_undisturbed
    done
}

has_deadlock() {
    prof-attach threads "$target" >threads.txt && grep -q '^Deadlock' threads.txt
}

assert_native_locks() {
    wait_until has_deadlock
    assert_equal "$(lock_lines | paste - - | tr -d '\t' | sort)" "\
Lock (pthread_mutex_t) blocks 1 thread: left-first  held by right-first, sleeping:
Lock (pthread_mutex_t) blocks 1 thread: right-first  held by left-first, sleeping:
Lock (pthread_mutex_t) blocks 3 threads: guest-1, guest-2, guest-3  held by owner, sleeping:
Lock (pthread_rwlock_t) blocks 1 thread: writer  held by 2 readers
Lock (pthread_rwlock_t) blocks 2 threads: editor, critic  held by author, sleeping:"
    assert_regex "$(group '^Lock.*guest-1')" 'pause .*keep_mutex'
    run group Deadlock
    assert_equal "${#lines[@]}" 3
    assert_line --regexp '^    left-first .* waits for 0x.* held by right-first '
    assert_line --regexp '^    right-first .* waits for 0x.* held by left-first '
}

@test "threads groups native threads by mutex and read-write lock, and names a deadlock" {
    require_ptrace
    start_target "$WORKLOADS/queued"
    assert_native_locks
    assert_undisturbed
}

@test "threads finds the holders of native locks in another PID namespace" {
    require_namespaces
    make_public_folder
    cp "$WORKLOADS/queued" "$public"
    start_container rw "$public/queued"
    assert_native_locks
}

@test "threads gives whole native stacks, of threads that run, sleep or are stopped" {
    require_ptrace
    start_target "$WORKLOADS/borrowed" allocate gate
    prof-attach threads "$target" >threads.txt
    run group "running: borrowed .$target"
    assert_output --regexp 'keep_allocating \(borrowed.c:[0-9]+\).*main \(.*_start'
    assert_regex "$(<threads.txt)" 'hold_gate .*dl_iterate_phdr .*run_gate '
    refute_regex "$(<threads.txt)" incomplete

    kill -STOP "$target"
    wait_until grep -q '^State:.T' "/proc/$target/status"
    run -0 prof-attach threads "$target"
    assert_output --regexp 'stopped: borrowed .*keep_allocating'
    wait_until grep -q '^State:.T' "/proc/$target/status"
}

@test "threads groups the like threads of a program that is not ours" {
    require_ptrace
    require_tool python3
    start_target python3 -uc '
import threading
never = threading.Event()
for _ in range(5):
    threading.Thread(target=never.wait).start()
print("ready")'
    has_five_alike() { prof-attach threads "$target" | grep -q '^5 threads, sleeping: '; }
    wait_until has_five_alike
}

@test "histogram counts the objects, and heapdump delivers a file that holds them" {
    local jdk
    for jdk in $(jdk_homes); do
        start_java
        run -0 --separate-stderr prof-attach histogram "$target"
        assert_line --regexp '^ *[0-9]+: +12345 +[0-9]+ +Stuck.Kept$'
        assert_regex "$stderr" 'pauses'

        run -0 prof-attach heapdump -o heap.hprof "$target"
        assert_output --partial pauses
        assert_equal "$(head -c 17 heap.hprof)" "JAVA PROFILE 1.0."
        grep -q 'Stuck.Kept' heap.hprof
        assert_undisturbed
    done
}

@test "a heap dump comes out of a container, and one that fails loses no file" {
    require_namespaces
    make_public_folder
    start_container rw "${AS_STRANGER[@]}" java -cp "$public" Stuck
    prof-attach heapdump -o heap.hprof "$target"
    grep -q 'Stuck.Kept' heap.hprof
    assert_equal "$(stat -c %u heap.hprof)" 0
    assert_equal "$(find "/proc/$target/root/tmp/" -name '*hprof*')" ""

    start_container size=256k java -cp "$public" Stuck
    echo earlier >heap.hprof
    run -2 prof-attach heapdump -o heap.hprof "$target"
    assert_line --regexp 'could not write its heap.*make room'
    assert_equal "$(<heap.hprof)" earlier
    assert_equal "$(find "/proc/$target/root/tmp/" -name '*hprof*')" ""
}

@test "a native process has no heap to ask for" {
    start_target "$WORKLOADS/borrowed" poll
    refused 'not a HotSpot JVM' histogram "$target"
    refused 'not a HotSpot JVM' heapdump -o heap.hprof "$target"
    [[ ! -e heap.hprof ]]
    assert_undisturbed
}

@test "ps names main classes, jars and commands, which then find their process" {
    require_namespaces
    jar --create --file shop.jar --main-class Stuck -C "$WORKLOADS" .
    echo "-cp $WORKLOADS Stuck" >arguments
    cp "$WORKLOADS/borrowed" a-command-with-a-long-name
    cp "$WORKLOADS/borrowed" $'\e[2J'
    # shellcheck disable=SC2016 # for the inner shell
    run -0 unshare --mount --pid --fork --mount-proc bash -ec '
        { java -Dmode=x -jar shop.jar & java @arguments & ./a-command* poll & ./?\[2J poll & } >out
        until (($(grep -c ready out) == 4)); do sleep 0.05; done
        prof-attach ps >ps.txt
        for name in shop shop.jar Stuck a-command-with-a-long-name; do
            prof-attach list "$name" >/dev/null
        done
        prof-attach list java 2>&1 || true'
    assert_output --regexp "2 processes match 'java': [0-9]+ \(shop.jar\), [0-9]+ \(Stuck\); give the pid"
    assert_equal "$(awk '{ print $3, $4 }' ps.txt | xargs -d '\n')" \
        'KIND NAME native bash java shop.jar java Stuck native a-command-with-a-long-name native \x1b[2J'
}

@test "list tries each event, and names seccomp where that forbids one" {
    require_perf_events
    run -0 prof-attach list
    assert_line --regexp '^cpu +yes'
    assert_line --regexp '^ctimer +yes'
    run -0 "$WORKLOADS/sandbox" refuse-perf prof-attach list
    assert_line --regexp '^cpu +no +forbidden by seccomp'
    assert_line --regexp '^ctimer +yes'
}

@test "list names the settings that forbid kernel frames" {
    require_root
    (($(</proc/sys/kernel/perf_event_paranoid) >= 2)) || skip "perf_event_paranoid is below 2"
    require_kernel_frames
    make_public_folder
    start_target "${AS_STRANGER[@]}" "$public/borrowed" poll
    run -0 prof-attach list "$target"
    assert_line --regexp 'kernel frames +no +forbidden by perf_event_paranoid=[2-9]; set it to 1'
    run -0 setpriv --bounding-set=-syslog prof-attach list
    assert_line --regexp 'kernel frames +no .*kptr_restrict'
}
