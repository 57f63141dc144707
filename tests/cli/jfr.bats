#!/usr/bin/env bats
# Reading and writing JFR, checked by the JDK's parser and tools and by async-profiler's jfrconv.

load helpers

EVENTS=(jdk.ExecutionSample jdk.ThreadSleep test.Order)

# Those of the JDKs under test that have the jfr tool.
homes() {
    local home
    for home in $(jdk_homes); do
        [[ ! -x $home/bin/jfr || ! -d $home/lib/jfr ]] || echo "$home"
    done
}

setup_file() {
    assert [ -n "$(homes)" ]
    cd "$BATS_FILE_TMPDIR" || return
    javac --release 11 -d classes "$ROOT/tests/oracles/JfrStacks.java" \
        "$ROOT/tests/workloads/java/FlightRecorded.java"
    java -cp classes FlightRecorded jdk.jfr
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    ln -s "$BATS_FILE_TMPDIR"/{classes,jdk.jfr} .
    printf '%s\n' '[one tid=7];a/B.run_[j];a/B.read;read;vfs_read_[k] 3' \
        '[one tid=7];[incomplete];ns::f 2' >first.collapsed
    printf '%s\n' '[two tid=7];c/D.other_[0] 4' >second.collapsed
}

# Our view of one event, as JfrStacks prints it. The JDK puts dots in every class name.
our_stacks() {
    prof-report -q -f collapsed --threads --lines --samples -e "$1" "$2" | tr / . | sort
}

total() {
    prof-report -q -f json "$@" | jq .total
}

# summary_count HOME EVENT FILE
summary_count() {
    "$1/bin/jfr" summary "$3" | awk -v event="$2" '$1 == event { print $2 }'
}

@test "each JDK's recording gives the stacks that its own parser finds" {
    for home in $(homes); do
        "$home/bin/java" -cp classes FlightRecorded own.jfr
        "$home/bin/java" -cp classes JfrStacks "$(IFS=, && echo "${EVENTS[*]}")" own.jfr >theirs
        for event in "${EVENTS[@]}"; do
            expected=$(awk -F '\t' -v event="$event" '$2 == event { print $3 }' theirs | sort)
            assert [ -n "$expected" ]
            assert_equal "$(our_stacks "$event" own.jfr)" "$expected"
        done
    done
}

@test "events are weighed by what they measure" {
    assert_equal "$(total -e test.Order jdk.jfr)" 25
    assert_between "$(total -e jdk.ThreadSleep -I nap jdk.jfr)" 60e6 20e9
    assert_equal "$(total --total jdk.jfr)" "$(($(total jdk.jfr) * 10000000))"
    assert_between "$(prof-report -q -f json jdk.jfr | jq .gc_pauses.count)" 2 1000

    jfr print --json --stack-depth 0 --events jdk.ObjectAllocationInNewTLAB jdk.jfr >theirs
    assert_equal "$(total --alloc jdk.jfr)" "$(jq '[.recording.events[].values.tlabSize] | add' theirs)"
    run -0 prof-report -q --alloc -f collapsed jdk.jfr
    assert_line --regexp '^\[truncated\];.*FlightRecorded.spin;long\[\] [0-9]+$'
}

@test "a file, a pipe and gzip give the same, whatever the size of a chunk" {
    awk 'BEGIN { for (i = 0; i < 2000; i++) print "main;f" i, 500 }' >many.collapsed
    prof-report -o large.jfr many.collapsed
    assert_between "$(wc -c <large.jfr)" 5e6 20e6
    cat large.jfr jdk.jfr large.jfr >joined.jfr
    assert_equal "$(total -e samples joined.jfr)" 2000000
    for event in samples test.Order; do
        prof-report --strict -e "$event" -f collapsed joined.jfr >expected
        cat -- joined.jfr | prof-report --strict -e "$event" -f collapsed | cmp - expected
        gzip -1 <joined.jfr | prof-report --strict -e "$event" -f collapsed | cmp - expected
    done
}

@test "a cut file gives a warning with the offset, and hides no recording that follows it" {
    size=$(wc -c <"$BATS_FILE_TMPDIR/jdk.jfr")
    for length in 2 40 5000 $((size / 2)) $((size - 1)); do
        head -c "$length" jdk.jfr >cut.jfr
        run -0 prof-report cut.jfr
        assert_output --partial "offset $length"
        run -2 prof-report --strict cut.jfr
    done
    prof-report -o whole.jfr second.collapsed
    head -c $((size - 1000)) jdk.jfr | cat - whole.jfr >joined.jfr
    assert_equal "$(total -e samples joined.jfr)" 4
}

@test "each JDK reads what we write, and keeps joined recordings apart" {
    prof-report -o first.jfr first.collapsed
    prof-report -f jfr second.collapsed | cat first.jfr - >joined.jfr
    for home in $(homes); do
        assert_equal "$(summary_count "$home" jdk.ExecutionSample joined.jfr)" 9
        "$home/bin/jfr" print joined.jfr >printed
        assert_equal "$(grep -c '^jdk.ExecutionSample' printed)" 9
        assert_equal "$(grep -c 'sampledThread = "two"' printed)" 4
        assert_equal "$(grep -c 'c.D.other()' printed)" 4
        assert_equal "$(grep -c 'droppedSamples = 0' printed)" 2
    done
}

@test "a converted event keeps its name, its count and its stacks" {
    home=$(homes | tail -n 1)
    for event in "${EVENTS[@]}" jdk.ObjectAllocationInNewTLAB; do
        prof-report -e "$event" -o converted.jfr jdk.jfr
        assert_equal "$(summary_count "$home" "$event" converted.jfr)" \
            "$(total -e "$event" --samples jdk.jfr)"
        for file in jdk converted; do
            prof-report -e "$event" -f collapsed --total --threads --lines --ann --sig \
                -o "$file.collapsed" "$file.jfr"
        done
        cmp jdk.collapsed converted.collapsed
    done
}

@test "each JDK reads a perf event whose name is none in Java" {
    printf 'app 7 1.0: 5 %s:\n\t10 main (/bin/app)\n\n' fp_arith.128b_packed assists.default \
        uprobe:libc.so.6:malloc 'a..b.' 4k-faults >events.perf
    prof-report -o events.jfr events.perf
    for home in $(homes); do
        assert_equal "$("$home/bin/jfr" print events.jfr | grep -c 'weight = 5')" 5
    done
    assert_equal "$(total -e fp_arith.128b_packed events.jfr)" 5
}

@test "jfr scrub keeps the stacks" {
    home=$(homes | tail -n 1)
    "$home/bin/jfr" help scrub &>/dev/null || skip "this JDK has no jfr scrub"
    prof-report -o ours.jfr jdk.jfr
    "$home/bin/jfr" scrub --exclude-events prof.Recording ours.jfr scrubbed.jfr
    our_stacks jdk.ExecutionSample jdk.jfr >expected
    assert [ -s expected ]
    our_stacks jdk.ExecutionSample scrubbed.jfr | diff expected -
}

@test "fractions and huge counts survive, in a small file" {
    printf '%s\n' 'a;b 2.5' 'a;c 5000000000000' >odd.collapsed
    run -0 prof-report -o odd.jfr odd.collapsed
    assert_output --partial 'other JFR tools will count fewer'
    prof-report -f collapsed odd.jfr | cmp - odd.collapsed
    assert_between "$(wc -c <odd.jfr)" 1 20000
}

@test "jfrconv reads what we write" {
    [[ -n ${ASPROF_HOME:-} ]] || skip "ASPROF_HOME is not set"
    echo '[no stack] 1' >>second.collapsed
    prof-report -o first.jfr first.collapsed
    prof-report -f jfr second.collapsed | cat first.jfr - >joined.jfr
    "$ASPROF_HOME/bin/jfrconv" --cpu -o collapsed joined.jfr theirs
    run sort theirs
    assert_line '[no stack] 1'
    assert_line --partial 'a/B.run_[j];a/B.read_[j];read;vfs_read_[k] 3'
    assert_line --partial 'c/D.other_[0] 4'
}

@test "other tools read the waits that we write" {
    WAITS=$PWD/waits.jfr "$BUILD/tests/jfr_writer_test" 'waits*'
    for home in $(homes); do
        run -0 "$home/bin/jfr" print waits.jfr
        assert_line --partial 'previousOwner = "c"'
        assert_line --partial 'share = 300'
        assert_line --partial 'operation = "ThreadDump"'
        assert_line --partial 'state = "STATE_READY"'
    done
    [[ -n ${ASPROF_HOME:-} ]] || return 0
    "$ASPROF_HOME/bin/jfrconv" --lock --total -o collapsed waits.jfr theirs
    assert_equal "$(cat theirs)" 'hold;a.Lock_[i] 80000000'
    "$ASPROF_HOME/bin/jfrconv" --wall -o collapsed waits.jfr theirs
    assert_equal "$(cat theirs)" '[no stack] 28'
}

@test "async-profiler's recording gives the stacks that jfrconv finds" {
    [[ -n ${ASPROF_HOME:-} ]] || skip "ASPROF_HOME is not set"
    agent=$ASPROF_HOME/lib/libasyncProfiler.so
    java -agentpath:"$agent=start,event=itimer,interval=4ms,wall=5ms,alloc=1m,file=peer.jfr" \
        -cp classes FlightRecorded unused.jfr
    for event in cpu wall alloc; do
        "$ASPROF_HOME/bin/jfrconv" "--$event" -o collapsed peer.jfr theirs
        prof-report -q -f collapsed theirs | sed 's/_\[k\]//g' | tr / . | sort >expected
        assert [ -s expected ]
        prof-report "--$event" --samples -f collapsed peer.jfr | tr / . | sort | diff - expected
    done
}

@test "the JDK reads a recording as a kill leaves it at any moment" {
    MOMENTS=$PWD "$BUILD/tests/jfr_writer_test" 'a_kill*'
    moments=(moment-*.jfr)
    for home in $(homes); do
        "$home/bin/java" -cp classes JfrStacks jdk.ExecutionSample "${moments[@]}" >theirs
        assert_equal "$(grep -c 'a.B.method9:' theirs)" "${#moments[@]}"
    done
}

@test "--follow reads each event of a growing recording once, and ends with it" {
    MOMENTS=$PWD "$BUILD/tests/jfr_writer_test" 'a_kill*'
    cp moment-000.jfr growing.jfr
    timeout 30 prof-report --strict --follow growing.jfr >shown 3>&- &
    follower=$!
    wait_until grep -q ' 10 samples' shown
    for moment in moment-*.jfr; do
        dd if="$moment" of=growing.jfr bs=1M conv=notrunc status=none
        # The follower looks five times a second, so it meets several of the moments.
        sleep 0.1
    done
    wait "$follower"
    run grep -oE '[0-9]+ samples' shown
    assert_equal "${lines[-1]}" '215 samples'
}

@test "--follow shows a pipe's chunks as they come" {
    mkfifo pipe
    prof-report --follow pipe >shown 3>&- &
    follower=$!
    exec 5>pipe
    prof-report -f jfr first.collapsed >&5
    wait_until grep -q '5 samples' shown
    prof-report -f jfr second.collapsed >&5
    exec 5>&-
    wait "$follower"
    wait_until grep -q '9 samples' shown
}

@test "--symbols names the frames of a stripped program, in JFR and in pprof" {
    cat >spin.c <<'END'
#include <time.h>
__attribute__((noinline)) static void hidden_loop(void)
{
    while (clock() < CLOCKS_PER_SEC / 5)
        for (volatile int i = 0; i < 1000000; i++)
            continue;
}
int main(void)
{
    hidden_loop();
    return 0;
}
END
    mkdir symbols
    cc -O1 -g -no-pie -Wl,--build-id -o symbols/spin spin.c
    strip -o spin symbols/spin
    prof-record -q -F 250 -o spin.jfr -- ./spin
    prof-report -o spin.pb.gz spin.jfr
    for file in spin.jfr spin.pb.gz; do
        run -0 prof-report -q -f collapsed "$file"
        assert_line --regexp ';spin\+0x[0-9a-f]+;spin\+0x[0-9a-f]+ [0-9]+$'
        run -0 prof-report -q -f collapsed --symbols symbols "$file"
        assert_line --regexp ';main;hidden_loop [0-9]+$'
    done
}

@test "a recording of format 1 opens whole" {
    recording=$ROOT/tests/recordings/format-1.jfr
    prof-report --strict -f collapsed --threads --lines --ann --lib "$recording" |
        diff - "${recording%.jfr}.collapsed"
    assert_equal "$(total "$recording")" \
        "$(summary_count "$(homes | head -n 1)" jdk.ExecutionSample "$recording")"
}

@test "a native frame's class is its library, under a name that is no array's" {
    prof-report -o ours.jfr "$ROOT/tests/recordings/format-1.jfr"
    run -0 jfr print --stack-depth 100 ours.jfr
    assert_line --partial ' libc.so.6.start_thread()'
    assert_line --partial ' kernel.vfs_read()'
}
