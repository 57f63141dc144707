#!/usr/bin/env bats
# Running native processes, sampled from outside by perf events.

load helpers
load recording

SERVICE=$WORKLOADS/service
PATH=$ROOT/tests/cli/bin:$PATH
RATE=2000

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    started=()
    as_user=()
    require_perf_events
}

teardown() {
    kill -KILL "${started[@]}" 2>/dev/null || true
    [[ -z ${public:-} ]] || rm -rf "$public"
}

# start COMMAND...: runs it in the background, as `target`.
start() {
    "${as_user[@]}" "$@" <&0 >target.out 3>&- &
    target=$!
    started+=("$target")
    disown
}

serve() {
    rm -f target.out
    start "$@"
    wait_until grep -qs ready target.out
}

# record MILLISECONDS OPTION...: samples while `target` uses that much CPU time. Gives out.txt, the
# messages, and `used` with the milliseconds in all and in the kernel.
record() {
    "${as_user[@]}" prof-record -F "$RATE" -f collapsed -o out.txt "${@:2}" -- \
        when-recording await-cpu "$target" "$1" >used 2>messages
    cat messages
}

# The rest of the test runs as an ordinary user, in a folder with copies of the tools.
become_ordinary() {
    ((EUID == 0)) || return 0
    publish_tools "$ROOT/tests/cli/bin"
    cd "$public" || return
    PATH=$public/bin:$PATH
    as_user=("${AS_STRANGER[@]}")
}

# assert_share REGEX AMONG PERCENT [SLACK]: within four standard deviations, and a few points.
assert_share() {
    local count margin
    count=$(samples out.txt "$2")
    ((count >= 50)) || fail "only $count samples match /$2/"
    margin=$(awk -v n="$count" -v p="$3" -v slack="${4:-2}" \
        'BEGIN { printf "%d", 4 * sqrt(p * (100 - p) / n) + slack + 1 }')
    assert_percent out.txt "$1" $(($3 - margin)) $(($3 + margin)) "$2"
}

assert_split() {
    assert_share ';heavy[; ]' ';(heavy|light)[; ]' 75 "$@"
}

# A sample in the midst of a system call's entry, or of a thread's birth, may have no caller.
assert_whole() {
    assert_percent out.txt '\[incomplete\]' 0 2
}

# The recording starts before the wait and ends after it, so it may hold somewhat more.
assert_counted_once() {
    local milliseconds
    read -r milliseconds _ <used
    assert_between "$(($(samples out.txt) * 100000 / RATE / milliseconds))" 85 150
}

# thread_named NAME: the id of that thread of `target`.
thread_named() {
    grep -lx "$1" /proc/"$target"/task/*/comm | cut -d/ -f5
}

@test "prof-attach finds the true split in whole stacks, and leaves the target as it was" {
    serve "$SERVICE" 100 split
    cat /proc/"$target"/maps >before
    prof-attach -F "$RATE" -o out.jfr "$target" 3>&- &
    local profiler=$!
    started+=("$profiler")
    wait_until has_samples out.jfr 500
    kill -INT "$profiler"
    wait "$profiler"

    prof-report -f collapsed -o out.txt out.jfr
    assert_split
    assert_percent out.txt '^_start;.*;main;split;' 98 100 '^[^[]'
    assert_whole
    diff before /proc/"$target"/maps
}

@test "a cycle as long as the interval does not fool the sampling" {
    serve "$SERVICE" 100 split
    RATE=100 record 1000 -p "$target"
    assert_split
}

@test "a static program has names and whole stacks" {
    cc -O2 -D_GNU_SOURCE -static -pthread -o static "$ROOT/tests/workloads/native/service.c"
    serve ./static 100 split
    record 300 -p "$target"
    assert_split
    assert_percent out.txt '^_start;.*;main;split;' 100 100 ';heavy'
    assert_counted_once
}

@test "a stripped program has whole stacks, which --symbols names later" {
    strip -o stripped "$SERVICE"
    serve ./stripped 100 split
    prof-record -F "$RATE" -o out.jfr -p "$target" -- when-recording await-cpu "$target" 300
    prof-report -f collapsed -o out.txt out.jfr
    assert_whole
    assert_percent out.txt '^stripped\+0x[0-9a-f]+;__libc_start_main' 98 100 '^[^[]'
    prof-report --symbols "$SERVICE" -f collapsed -o out.txt out.jfr
    assert_split
}

@test "sqlite3 has whole stacks" {
    require_tool sqlite3
    start sqlite3 :memory: 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)
                            SELECT sum(length(printf("%x", i))) FROM n'
    await-cpu "$target" 50
    record 300 -p "$target"
    assert_percent out.txt '__libc_start_main.*;sqlite3_step;.*sqlite3VdbeExec' 98 100 '^[^[]'
    assert_whole
}

@test "a frame of 50 KiB is crossed, and one past the copy is marked and counted" {
    serve "$SERVICE" 100 frame 50
    record 200 -p "$target"
    assert_percent out.txt '^_start;.*;main;large_frame;split;' 100 100 ';heavy'
    kill "$target"

    serve "$SERVICE" 100 frame 100
    record 200 -p "$target"
    assert_percent out.txt '^\[incomplete\];large_frame;split;' 100 100 ';heavy'
    grep " $(samples out.txt '^\[incomplete\]') incomplete" messages
}

@test "--max-stack, --cstack and --all-user are honoured" {
    serve "$SERVICE" 100 deep 300
    record 100 -p "$target" --all-user
    assert_percent out.txt "^_start;.*$(printf ';recurse%.0s' {1..300});split;" 100 100 ';heavy'
    assert_percent out.txt '_\[k\]|\[kernel\]' 0 0

    record 100 -p "$target" --all-user --max-stack 100/3
    assert_percent out.txt '^\[truncated\];' 100 100
    grep -E '^\[truncated\];recurse;split;heavy[; ]' out.txt
    run -1 grep 'recurse;recurse;split;heavy' out.txt

    record 100 -p "$target" --all-user --cstack no
    assert_percent out.txt '^\[no stack\] ' 100 100
}

@test "--cstack fp follows frame pointers where there are no unwind tables" {
    cc -O1 -D_GNU_SOURCE -pthread -fno-omit-frame-pointer -fno-asynchronous-unwind-tables -o framed \
        "$ROOT/tests/workloads/native/service.c"
    serve ./framed 100 frame 100
    record 200 -p "$target" --cstack fp
    assert_percent out.txt ';main;large_frame;split;heavy' 95 100 ';heavy'
    assert_split
}

@test "kernel frames sit on the user stack that called them" {
    require_kernel_frames
    start "$WORKLOADS/system_calls" 100
    await-cpu "$target" 20
    record 300 -p "$target"
    assert_share ';main;in_kernel;.*read.*_\[k\]' ';in_(kernel|user)' 50 5
}

@test "threads that start later are sampled under their own names" {
    serve "$SERVICE" 100 threads 30000
    record 500 -p "$target" --threads
    assert_split 5
    assert_percent out.txt '^\[newcomer tid=' 100 100 ';heavy'
    assert_whole
    assert_counted_once
}

@test "threads much shorter than the interval are sampled, and the rest of their time is marked" {
    serve "$SERVICE" 100 threads 3000
    RATE=200 record 1200 -p "$target"
    assert_percent out.txt ';heavy' 35 90
    assert_share ';light' '' 25
    assert_share ';heavy|\[unsampled\]' '' 75
}

@test "among thousands of threads, those born during the attach are counted once" {
    (($(ulimit -Hn) > 2100 * ($(getconf _NPROCESSORS_ONLN) + 1))) || skip "too few descriptors"
    serve "$SERVICE" 100 relay 2000
    record 700 -p "$target"
    assert_split 5
    assert_percent out.txt ';run_leg' 70 100
    assert_counted_once
}

@test "threads for which there are no descriptors are owned up to" {
    serve "$SERVICE" 100 relay 400
    ulimit -n 600
    record 50 -p "$target"
    grep -E '[0-9]+ threads were not sampled.*ulimit -n' messages
}

@test "a process whose first thread has ended has names" {
    serve "$SERVICE" 100 orphan
    wait_until grep -q zombie /proc/"$target"/status
    record 200 -p "$target"
    assert_split
    assert_whole
}

@test "-t samples one thread alone" {
    serve "$SERVICE" 100 pair
    local worker
    worker=$(thread_named worker)
    record 500 -t "$worker" --threads
    assert_percent out.txt "^\\[worker tid=$worker\\]" 100 100 '^\[(worker|bystander|service)'
    assert_split
}

@test "children are followed, unless --no-inherit" {
    serve "$SERVICE" 100 children 30000
    record 500 -p "$target"
    assert_split 5
    assert_whole
    assert_counted_once

    record 300 -p "$target" --no-inherit
    assert_percent out.txt ';heavy' 0 0
    assert_percent out.txt ';light' 60 100
}

@test "a process that is named beside its parent is counted once" {
    mkfifo go
    start sh -c "read -r line <go; '$SERVICE' 100 split & wait"
    local parent=$target
    echo >go
    wait_until grep -q ready target.out
    target=$(pgrep -P "$parent")
    started+=("$target")
    record 300 -p "$parent,$target,$parent"
    assert_counted_once
}

@test "exec, and libraries that come and go, are followed to the target's death" {
    mkfifo go
    start sh -c "read -r line <go; exec '$WORKLOADS/dlopen_loop' 0.4"
    prof-record -F "$RATE" -f collapsed -o out.txt -p "$target" -- \
        when-recording sh -c 'echo >go; until grep -q "plugins ran" target.out; do sleep 0.02; done'
    assert_percent out.txt '^_start;.*;run_first;' 100 100 'first_work'
    assert_percent out.txt '^_start;.*;run_second;' 100 100 'second_work'
    assert_between "$(samples out.txt)" 700 1000
}

@test "prof-attach keeps what it has when the target is killed" {
    serve "$SERVICE" 100 split
    prof-attach -F "$RATE" -o out.jfr "$target" 3>&- &
    local profiler=$!
    started+=("$profiler")
    wait_until has_samples out.jfr 200
    kill -KILL "$target"
    wait "$profiler"
    prof-report --strict -f collapsed -o out.txt out.jfr
    assert_split
}

@test "a program that was replaced on disk keeps its own names" {
    cp "$SERVICE" program
    serve ./program 100 split
    cp "$WORKLOADS/inlined" newer
    mv newer program
    record 200 -p "$target"
    assert_split
}

@test "a program that exists only in its container has names" {
    require_namespaces
    mkdir inside
    serve unshare --pid --fork --kill-child --mount-proc sh -c \
        "mount -t tmpfs none inside && cp '$SERVICE' inside && exec inside/service 100 children 30000"
    target=$(pgrep -P "$target")
    record 300 -p "$target"
    assert_split 5
    assert_whole
}

@test "samples that a stopped collector misses are counted as drops" {
    serve "$SERVICE" 100 split
    prof-record -F "$RATE" -f collapsed -o out.txt -p "$target" -- when-recording \
        sh -c "kill -STOP \$PPID; await-cpu $target 600; kill -CONT \$PPID" >used 2>messages
    cat messages
    local dropped
    dropped=$(sed -nE 's/.* ([0-9]+) dropped.*/\1/p' messages)
    ((dropped > 400))
    echo "dropped $dropped" >>out.txt
    assert_counted_once
}

@test "an ordinary user with no lockable memory gets whole stacks" {
    become_ordinary
    cp "$SERVICE" program
    serve ./program 100 frame 50
    ulimit -l 0
    RATE=200 record 600 -p "$target"
    assert_percent out.txt '^_start;.*;main;large_frame;split;' 100 100 ';heavy'
    assert_split
}

@test "kernel time that may not be sampled is counted for its thread" {
    become_ordinary
    cp "$WORKLOADS/system_calls" program
    start ./program 100
    await-cpu "$target" 20
    RATE=250 record 1000 -p "$target" --threads
    grep -q 'its frames need' messages || skip "this user may sample the kernel"
    assert_share "^\\[program tid=$target\\];\\[kernel\\] " '' 50 5
    RATE=250 assert_counted_once
}

@test "another user's process is refused, with the remedy" {
    ((EUID == 0)) || skip "needs two users"
    serve "$SERVICE" 100 split
    become_ordinary
    run -2 "${as_user[@]}" prof-attach -d 1 -o out.jfr "$target"
    assert_output --regexp "$target.*root"
    kill -0 "$target"
}

@test "-a covers its PID namespace, with processes that start later, and nothing outside" {
    require_namespaces
    cp "$SERVICE" outsider
    cp "$SERVICE" early
    cp "$SERVICE" late
    serve ./outsider 100 split
    mkfifo go ended
    cat >inside <<EOF
./early 100 split >early.out &
until grep -qs ready early.out; do sleep 0.02; done
(read -r line <go; ./late 0.3 split; echo >ended) &
prof-record -a -F $RATE -f collapsed -o out.txt -- when-recording sh -c 'echo >go; read -r line <ended'
EOF
    unshare --pid --fork --mount-proc sh inside
    assert_between "$(samples out.txt '^late;_start;.*;split')" 500 750
    assert_share ';heavy' '^early;.*;(heavy|light)' 75
    run -1 grep outsider out.txt
}
