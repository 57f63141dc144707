#!/usr/bin/env bats
# Recording a JVM that is already running, and controlling that recording.

load helpers
load recording
load targets

is_working() {
    has_used "$jvm" 40
}

# start_jvm [JVM_OPTION...] WORKLOAD: sets `jvm`, on the JDK in `jdk` or the one at hand.
start_jvm() {
    "${jdk:+$jdk/bin/}java" -cp "$WORKLOADS" "$@" 600 >jvm.out 2>jvm.err 3>&- &
    jvm=$!
    started+=("$jvm")
    wait_until is_working
}

has_recorded() {
    (($(prof-attach metrics "$jvm" | awk '$1 == "prof_samples_total" { print $2 }') >= $1))
}

# record_samples COUNT OUTPUT [OPTION...]
record_samples() {
    prof-attach start -F 1000 "${@:3}" "$jvm"
    wait_until has_recorded "$1"
    prof-attach stop --threads -o "$2" "$jvm"
}

footprint() {
    echo "timers: $(grep -c '^ID' "/proc/$jvm/timers" 2>/dev/null)"
    echo "descriptors: $(find "/proc/$jvm/fd" -lname 'anon_inode:*' -o -lname '/memfd:*' | wc -l)"
    echo "mappings: $(grep -cE 'perf_event|memfd:prof' "/proc/$jvm/maps")"
    echo "threads: $(cat /proc/"$jvm"/task/*/comm 2>/dev/null | grep -c prof)"
}

is_as_it_was() {
    [[ $(footprint) == "$before" ]]
}

@test "threads that predate the attach get their true shares, and whole stacks" {
    local jdk
    for jdk in $(jdk_homes); do
        start_jvm Split
        record_samples 2000 java.collapsed
        assert_percent java.collapsed '^\[work [^;]*;java/lang/Thread\.run;.*;Split\.sixty' 54 66 '^\[work'
        assert_percent java.collapsed '\[incomplete\]' 0 1
        kill "$jvm"
    done
}

@test "threads that start after the attach are sampled from their birth, on every clock" {
    start_jvm ShortThreads
    local clock
    for clock in "${CLOCKS[@]}"; do
        record_samples 1200 out.collapsed -e "$clock"
        assert_percent out.collapsed shortLived 35 65 'shortLived|longLived'
    done
}

@test "-d with a name gives a page, and leaves nothing behind" {
    cp -r "$WORKLOADS" classes
    echo "public class Server$$ { public static void main(String[] a) throws Exception { Split.main(a); } }" >Server$$.java
    javac -cp classes -d classes Server$$.java
    WORKLOADS=classes start_jvm Server$$
    before=$(footprint)
    prof-attach -d 1 -o cpu.html Server$$
    prof-report -f collapsed cpu.html | grep -q 'Split\.sixty'
    wait_until is_as_it_was
}

@test "--recompile shows a method that was inlined before we came; without it we say so" {
    local jdk
    for jdk in $(jdk_homes); do
        start_jvm -XX:+UseSerialGC -Xbatch Inlined
        wait_until grep -q warm jvm.out
        run -0 record_samples 300 before.collapsed
        assert_output --partial "--recompile"
        assert_percent before.collapsed 'Inlined\.leaf' 0 10

        run -0 record_samples 1000 after.collapsed --recompile
        refute_output --partial "--recompile"
        assert_percent after.collapsed 'Inlined\.leaf' 60 100 '^\[work'
        kill "$jvm"
    done
}

@test "dump does not stop, stop does, and resume keeps the samples" {
    start_jvm Split
    assert_equal "$(prof-attach status "$jvm")" "not recording"
    run -2 prof-attach stop "$jvm"
    assert_output --partial "not being recorded"

    prof-attach start -F 1000 "$jvm"
    wait_until has_recorded 200
    prof-attach dump "$jvm" >dumped.jfr
    has_samples dumped.jfr 200
    jfr summary dumped.jfr
    run -2 prof-attach stop -o missing/out.jfr "$jvm"
    [[ $(prof-attach status "$jvm") == "recording for "* ]]

    prof-attach stop -o first.collapsed "$jvm"
    [[ $(prof-attach status "$jvm") == "stopped after "*": $(samples first.collapsed) samples"* ]]
    prof-attach resume -F 1000 "$jvm"
    wait_until has_recorded 100
    prof-attach stop -o both.collapsed "$jvm"
    local added
    added=$(prof-attach metrics "$jvm" | awk '$1 == "prof_samples_total" { print $2 }')
    assert_equal "$(samples both.collapsed)" $(($(samples first.collapsed) + added))

    record_samples 1 fresh.collapsed
    (($(samples fresh.collapsed) < $(samples both.collapsed)))
}

@test "a started recording outlives its terminal, and writes its own -o" {
    require_tool script
    start_jvm Split
    script -qec "prof-attach start -F 1000 -o own.html $jvm" /dev/null
    wait_until has_recorded 100
    assert_equal "$(prof-attach stop "$jvm")" ""
    has_samples own.html 100
}

@test "a target that dies leaves what was recorded" {
    start_jvm Split
    prof-attach start -F 1000 "$jvm"
    wait_until has_recorded 100
    kill -KILL "$jvm"
    wait_until has_samples "prof-$jvm.jfr" 100

    start_jvm Split
    prof-attach -F 1000 -o out.html "$jvm" 3>&- &
    local recorder=$!
    wait_until has_recorded 100
    kill -KILL "$jvm"
    wait $recorder
    has_samples out.html 100
}

@test "a second recording is refused, but one that was killed is cleared away" {
    start_jvm Split
    prof-record -F 1000 -o first.jfr -p "$jvm" 3>&- &
    local recorder=$!
    started+=("$recorder")
    wait_until has_samples first.jfr 1
    run -2 prof-attach -d 1 -o second.jfr "$jvm"
    assert_output --partial "already being recorded"
    [[ ! -e second.jfr ]]

    kill -KILL $recorder
    record_samples 100 second.collapsed
    grep -q 'Split\.sixty' second.collapsed
}

@test "cycles of start and stop leave the target as it was" {
    start_jvm Exceptions
    before=$(footprint)
    for _ in {1..15}; do
        prof-attach start -q -F 10000 "$jvm"
        prof-attach stop -q -o /dev/null "$jvm"
    done
    wait_until is_as_it_was
    await_work "$jvm" 20
    assert_equal "$(cat jvm.out jvm.err)" ""
}

@test "an agent of another version refuses, and the target lives" {
    start_jvm Split
    run -0 jcmd "$jvm" JVMTI.agent_load "$BUILD/lib/libprofagent.so" '"prof-attach 999 0 none"'
    assert_output --partial "return code: 100"
    record_samples 10 out.collapsed
}

# has_frame RECORDING REGEX
has_frame() {
    prof-report -q -f collapsed "$1" | grep -q "$2"
}

@test "-p takes several processes for as long as a command, and -t one thread" {
    start_jvm Split
    local first=$jvm status=0
    start_jvm Garbage
    mkfifo input
    prof-record -F 1000 -o both.jfr -p "$first,$jvm" -- sh -c 'cat; exit 3' <input 3>&- &
    local recorder=$!
    started+=("$recorder")
    exec {input}>input
    wait_until has_frame both.jfr 'Split\.sixty'
    wait_until has_frame both.jfr 'Garbage\.churn'
    exec {input}>&-
    wait "$recorder" || status=$?
    assert_equal "$status" 3

    local rival
    wait_until grep -qx rival /proc/"$jvm"/task/*/comm
    rival=$(grep -lx rival /proc/"$jvm"/task/*/comm | cut -d / -f 5)
    prof-record -F 1000 -o one.jfr -t "$rival" 3>&- &
    recorder=$!
    started+=("$recorder")
    wait_until has_samples one.jfr 50
    kill -INT "$recorder"
    wait "$recorder"
    prof-report --threads -o one.collapsed one.jfr
    assert_percent one.collapsed "^\\[rival tid=$rival\\]" 100 100
}

@test "only root and the owner can control a recording" {
    require_root
    start_jvm Split
    prof-attach start "$jvm"
    local name
    name=$(grep -o -m 1 "@prof-control-$jvm-.*" /proc/net/unix)
    # A client of our own, since prof-attach would refuse before it asked.
    run -0 setpriv --reuid=nobody --regid=nogroup --clear-groups /usr/bin/python3 -c '
import socket, sys
server = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
server.connect("\0" + sys.argv[1][1:])
try:
    server.send(b"e")
    print(len(server.recv(4096)))
except OSError:
    print(0)' "$name"
    assert_output 0
    [[ $(prof-attach status "$jvm") == "recording for "* ]]
}

@test "mistakes give one line and 2" {
    local arguments
    for arguments in '' 'stop' 'stat 1' 'status -F 10 1' 'status --threads 1' "start -o - $$" 'ps 1' '-e nonsense 1 2'; do
        # shellcheck disable=SC2086 # each holds several words
        run -2 prof-attach $arguments
        assert_equal "${#lines[@]}" 1
    done
}
